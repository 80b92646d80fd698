#!/usr/bin/env bash
# Metrics other than time in the text, JSON, CSV and folded output, from a profile whose answers are known.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/programs/views/known.sh
. "$SOURCE/tests/programs/views/known.sh"

EVERY_PART=(-p -q --top-down --bottom-up -A --instructions)

faults() { expect_status 0 gpprof report --metric=page-faults "$@"; }
# The summary's lines about the whole run give its wall and CPU time.
expect_no_time() {
    grep -vE '^\./app: |^  (host|rank) ' out >tables
    expect_no_match tables '[Tt]ime|[Ss]econds|ms/call|[0-9] s\b|gpu|GPU|[Bb]locked|slow'
}
expect_output() { diff - out || fail 'the output differs'; }

# expect_aligned TITLE: in the table under that title, the names start where their head does.
expect_aligned() {
    sed -n "/^$1/,/^\$/p" out | sed -nE 's/(name|main|setup|solve).*//p' | awk '{ print length }' >starts
    [ "$(wc -l <starts)" -ge 3 ] || fail "no table $1 in: $(cat out)"
    [ "$(sort -u starts | wc -l)" -le "${2:-1}" ] || fail "$1 is ragged: $(cat out)"
}

test_text_shows_the_metric_and_no_time() {
    make_profile_with_metric
    faults
    expect_match out '^  shown 4,000 page-faults \(200 samples\)$'
    expect_match out '^Flat profile \(page-faults\):$'
    expect_match out '^  75.0       3,000    3,000    3,000  setup$'
    expect_match out '^  25.0       4,000    1,000    1,000  solve$'
    # 0.98 * sqrt(100 * 30 * 29 + 100 * 10 * 9) / 4000
    expect_match out '^Sampling error in % count: at most 7.6 points'
    expect_match out '^\[1\] +100.0 +0 +4,000  main \[1\]$'
    expect_no_time

    faults "${EVERY_PART[@]}"
    expect_match out '^ +75.0 +3,000 +3,000    setup$'
    expect_match out '^ +25.0 +1,000    main$'
    expect_match out '^\*\*\* File app.c: 4,000 page-faults, 100.0%$'
    expect_match out '^ +3,000 +2$'
    expect_match out '^\*\*\* setup in app: 3,000 page-faults, 75.0%$'
    expect_match out '^  self +page-faults in the row.s own code'
    expect_no_time

    faults -l
    expect_match out '^  75.0 .*  setup \(app.c:2\)$'
    expect_no_time
    faults --by=thread
    expect_match out '^ +25.0 +1,000  writer \(tid 101'
    expect_match out '^app \(tid 100, main\): 3,000 page-faults$'
    expect_no_time
}

test_an_event_has_the_names_that_recording_takes() {
    make_profile_with_metric
    for name in faults Page-Faults; do
        expect_status 0 gpprof report --metric=$name
        expect_match out '^  shown 4,000 page-faults'
    done
}

test_filters_divide_the_metric() {
    make_profile_with_metric
    for filter in --thread=writer --focus=solve --ignore=setup --from=1; do
        faults $filter
        expect_match out 'percentages cover 1,000 page-faults \(25%\)\.$'
        expect_match out '^ 100.0 +1,000 +1,000 +1,000  solve$'
        expect_no_time
    done
    expect_refusal 2 'no page-faults match --from=4' gpprof report --metric=page-faults --from=4
    faults --gpu-only
    expect_match out 'note  --gpu-only leaves no page-faults'
}

test_default_report_says_where_the_metric_is() {
    make_profile_with_metric
    report --host-only
    expect_match report.txt '^  also  4,000 page-faults; gpprof report --metric=page-faults shows where$'
    expect_match report.txt '^        75% in setup, 25% in solve$'
    expect_match report.txt '^  75.0 +3.00 +3.00 +3.00  solve$'
    edited_copy timeless.out 'UPDATE sample SET stack = 3 WHERE metric IS NULL'
    report --host-only timeless.out
    expect_match report.txt '^        75% in setup, 25% in solve$'
}

test_csv_and_folded_are_in_the_metrics_unit() {
    make_profile_with_metric
    faults --format=csv
    expect_output <<'END'
name,side,module,file,self_page-faults,total_page-faults,calls
setup,host,app,app.c,3000,3000,
solve,host,app,app.c,1000,1000,
main,host,app,app.c,0,4000,
END
    faults --format=csv --by=module
    expect_output <<'END'
group,name,side,module,file,self_page-faults
app,setup,host,app,app.c,3000
app,solve,host,app,app.c,1000
END
    faults --format=folded
    [ "$(sort out)" = $'main;setup 3000\nmain;solve 1000' ]
    report --host-only
    [ "$(sort report.folded)" = $'main;setup 1000000\nmain;solve 3000000' ]
}

test_json_has_every_metric_whichever_is_shown() {
    make_profile_with_metric
    for metric in seconds page-faults; do
        report --metric=$metric --by=thread
        expect '.summary.metrics == {seconds: 7.5, "page-faults": 4000}, rows_add_up,
            row("setup").self_seconds == 1, row("solve").self_seconds == 3,
            row("setup").metrics == {seconds: {self: 1, total: 2}, "page-faults": {self: 3000, total: 3000}},
            row("main").metrics["page-faults"] == {self: 0, total: 4000},
            arc("main"; "solve").seconds == 5, arc("main"; "solve").metrics["page-faults"].total == 1000,
            (.groups[] | select(.tid == 101) | .seconds == 0.5, .metrics == {seconds: 0.5, "page-faults": 1000},
                row("solve").metrics["page-faults"].self == 1000)'
        report --metric=$metric --focus=setup
        expect '.filter.seconds == 2, .filter.metrics == {seconds: 2, "page-faults": 3000},
            .summary.metrics == {seconds: 7.5, "page-faults": 4000}'
    done
    make_known_profile
    report
    expect '.summary.metrics == {seconds: ([.functions[].self_seconds] | add)},
        (.functions[] | .metrics == {seconds: {self: .self_seconds, total: .total_seconds}}),
        (.arcs[] | has("metrics") | not)'
}

test_ranks_spread_the_metric() {
    make_profile_with_metric
    edited_copy 0.out "UPDATE run SET rank = '0'"
    edited_copy 1.out "UPDATE run SET rank = '1'; UPDATE sample SET value = 3 * value"
    faults 0.out 1.out
    expect_match out '^Count per rank \(page-faults\):$'
    expect_match out '^ +3,000 +6,000 +9,000 +1 +3,000 +6,000 +9,000 +1  setup$'
    expect_no_time
    report --metric=page-faults 0.out 1.out
    expect 'row("setup").ranks | .self.max_seconds == 1,
        .metrics["page-faults"].self == {min: 3000, mean: 6000, max: 9000, max_rank: 1}'
}

test_notes_are_of_the_metric() {
    make_profile_with_metric
    edited_copy gaps.out 'UPDATE metric SET total = 8000; UPDATE run SET lost_samples = 5, lost_gpu_records = 5'
    faults gaps.out
    expect_match out '^  50.0 .*  <unsampled>$'
    expect_match out 'note  50% of the page-faults is <unsampled>'
    expect_match out '^Sampling error in % count: at most 57.6 points'
    expect_no_match out 'too few samples'
    expect_no_time
    faults --thread=main gaps.out
    expect_match out 'note  The filter also leaves out the 4,000 page-faults of <unsampled>'

    edited_copy plain.out 'DELETE FROM sample WHERE metric; DELETE FROM metric'
    faults gpprof.out plain.out
    expect_match out 'note  Only 1 of 2 profiles measured page-faults'
    expect_refusal 2 'page-faults was not recorded; this profile has seconds$' gpprof report --metric=page-faults plain.out

    edited_copy few.out 'DELETE FROM sample WHERE id > 410; UPDATE metric SET total = 0'
    faults few.out
    expect_match out 'note  There are too few samples of page-faults'
}

test_large_values_stay_aligned() {
    make_profile_with_metric
    edited_copy large.out "UPDATE metric SET name = 'allocated-bytes', unit = 2; UPDATE sample SET value = value * 2500000000"
    expect_status 0 gpprof report --metric=allocated-bytes -b "${EVERY_PART[@]}" large.out
    expect_match out '^  shown 10,000,000,000,000 bytes of allocated-bytes '
    expect_match out '^  25.0 10,000,000,000,000 2,500,000,000,000 2,500,000,000,000  solve$'
    expect_match out '^ bytes +bytes +bytes +bytes  name$'
    expect_aligned 'Flat profile'
    expect_aligned 'Call graph' 2
    expect_aligned 'Top-down tree' 2
    expect_no_time
}

# setup has 100 samples of each event; solve has 100 of instructions, and only 25 of cycles.
test_instructions_per_cycle() {
    make_profile_with_metric
    edited_copy ipc.out "UPDATE metric SET name = 'instructions', total = 0; UPDATE sample SET value = 3000 WHERE metric;
        INSERT INTO metric (id, name, unit, total) VALUES (2, 'cycles', 1, 0);
        INSERT INTO sample (time_ns, thread, stack, weight_ns, metric, value)
        SELECT time_ns, thread, stack, 0, 2, 1200 FROM sample WHERE metric AND (stack = 2 OR id % 4 = 0)"
    report --host-only ipc.out
    expect '.summary.instructions_per_cycle == 4, row("setup").instructions_per_cycle == 2.5,
        (row("solve") | has("instructions_per_cycle"), .instructions_per_cycle == null)'
    expect_match report.txt '^  also  4.00 instructions per cycle$'
    expect_match report.txt 'seconds +IPC  name$'
    expect_match report.txt ' 1.00   2.50  setup$'
    expect_match report.txt ' 3.00         solve$'
    expect_status 0 gpprof report --format=csv --metric=cycles ipc.out
    expect_match out ',calls,instructions_per_cycle$'
    expect_match out '^setup,.*,120000,,2.5$'
    expect_match out '^solve,.*,30000,,$'
    # Half of the cycles have no sample, and may be setup's.
    sqlite3 ipc.out "UPDATE metric SET total = 300000 WHERE name = 'cycles'"
    report ipc.out
    expect '.summary.instructions_per_cycle == 2, row("setup", "<unsampled>").instructions_per_cycle == null'
    # A profile that lacks one of the two would skew the sums.
    edited_copy half.out "UPDATE metric SET name = 'instructions'"
    report ipc.out half.out
    expect_no_match report.txt 'IPC|per cycle'
}

test_hostile_name_stays_text() {
    make_profile_with_metric
    local name=$'%n%s",;=1 $(touch ran) \\1\'\\x1b[2J\\x0a time'
    edited_copy odd.out "UPDATE metric SET name = '%n%s\",;=1 \$(touch ran) \\1''' || char(27) || '[2J' || char(10, 9) || 'time'"
    report odd.out
    expect '.summary.metrics[$name] == 4000, row("setup").metrics[$name].self == 3000' --arg name "$name"
    # The suggested command works as it stands.
    eval "$(sed -n 's/.*; \(gpprof report .*\) shows where$/\1/p' report.txt) ${EVERY_PART[*]} odd.out" >out
    grep -qF "Flat profile ($name):" out
    grep -qF "$name in the row's own code" out
    expect_match out '^  75.0 .*  setup$'
    expect_no_match out '[[:cntrl:]]'
    expect_no_match report.txt '[[:cntrl:]]'
    gpprof report --format=csv --metric="$name" -o odd.csv odd.out
    [ "$(sqlite3 :memory: '.import --csv odd.csv t' "SELECT count(*) FROM pragma_table_info('t')")" = 7 ]
    expect_no_match odd.csv ';='
    [ ! -e ran ]
}

run_tests "$@"
