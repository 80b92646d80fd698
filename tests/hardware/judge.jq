# Holds a JSON report (the input) against what its program expects ($expected, a list), and prints one line a finding:
# PASS or FAIL, a tab, and what was compared. An expectation is one of
#   {caller, name, calls, seconds}   an exact count, and unless `seconds` is 0, a time within 3%
#   {caller, name, share}            that caller's part of the row, within 3 points
#   {caller, at_least}               that many kernel launches or more, under that caller or (for null) any
#   {name, line, reason}             the kernel's most sampled line, and unless the reason is "any", its main stall
#                                    (a warp that is selected, or ready and not selected, is not stalled)
#   {migration, bytes}               unified memory moved that much in that direction
#   {caller, callee}                 an arc with some time
def finding(passed; text): "\(if passed then "PASS" else "FAIL" end)\t\(text)";
def rounded: . * 10 | round / 10;
# In a graph, the driver may run a memset as a kernel such as memset32.
def is_named($name): . == $name or ($name == "[gpu] memset" and startswith($name));
def arc($want):
  first(.arcs[] | select(.caller == $want.caller and (.callee | is_named($want.name)))) // {calls: 0, seconds: 0};
def row($name): first(.functions[] | select(.name == $name)) // {self_seconds: 0, lines: []};

def judge_count($want):
  arc($want) as $arc
  | finding($arc.calls == $want.calls; "\($want.caller) > \($want.name): \($arc.calls) calls of \($want.calls)"),
    (select($want.seconds > 0) | (100 * $arc.seconds / $want.seconds) as $percent
     | finding(($percent - 100 | fabs) <= 3; "\($want.caller) > \($want.name): \($percent | rounded)% of the events' time"));

def judge_share($want):
  (100 * arc($want).seconds / ([row($want.name).self_seconds, 1e-9] | max)) as $percent
  | finding(($percent - $want.share | fabs) <= 3; "\($want.caller) has \($percent | rounded)% of \($want.name), for \($want.share)");

def judge_launches($want):
  [.functions[] | select(.shape)] as $kernels
  | ([.arcs[] | select(($want.caller // .caller) == .caller and (.callee | IN($kernels[].name))) | .calls] | add // 0) as $calls
  | finding($calls >= $want.at_least; "\($calls) launches under \($want.caller // "all callers"), for at least \($want.at_least)"),
    finding($kernels[0].pc_samples > 0; "the longest kernel has \($kernels[0].pc_samples // 0) PC samples");

def judge_stall($want):
  (row($want.name).lines[0] // {stalls: {}}) as $site
  | ($site.stalls | del(.selected, .not_selected) | to_entries | max_by(.value).key) as $reason
  | finding($site.line == $want.line and ($want.reason | IN("any", $reason));
            "\($want.name): \($reason) on line \($site.line), for \($want.reason) on \($want.line)");

def judge_migration($want):
  (first(.migrations[]? | select(.kind == $want.migration).bytes) // 0) as $bytes
  | finding($bytes == $want.bytes; "\($bytes) bytes migrated \($want.migration), of \($want.bytes)");

def judge_arc($want):
  arc($want + {name: $want.callee}).seconds as $seconds
  | finding($seconds > 0; "\($want.caller) > \($want.callee): \($seconds) s");

. as $report
| ($expected[] as $want | $report
   | if $want.reason then judge_stall($want)
     elif $want.migration then judge_migration($want)
     elif $want.callee then judge_arc($want)
     elif $want.share then judge_share($want)
     elif $want.at_least then judge_launches($want)
     else judge_count($want) end),
  (([.arcs[] | select(.caller == "<unknown caller>") | .calls // 0] | add // 0) as $orphans
   | finding(($expected | length) > 0 and .summary.lost_gpu_records == 0 and $orphans == 0;
             "\(.summary.lost_gpu_records) records lost, \($orphans) operations with no caller"))
