# shellcheck shell=bash disable=SC2016 # Single quotes hold jq's variables.
# expect_idle_in FUNCTION: the device's idle time is charged to it, and any finding names it and its line.
# A busy machine can leave a program too little of a CPU for a finding, so the report's own shares say whether one is due.
expect_idle_in() {
    expect '.summary.wall_seconds as $wall | .wall_time.gpu_idle_seconds as $idle | .wall_time.idle_during[0] as $worst
        | $worst.name == $function, $worst.seconds > $idle / 2, $worst.line > 0,
          ((.advice | length) as $found | if $idle < $wall / 5 then $found == 0
           elif $worst.seconds > $wall / 3 then $found == 1 else $found <= 1 end),
          (.advice[] | .kind == "idle_gpu", .function == $function, .line == $worst.line, .seconds >= $worst.seconds,
           .seconds <= $idle + 1e-6)' --arg function "$1"
}
