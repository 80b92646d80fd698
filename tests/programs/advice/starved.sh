# shellcheck shell=bash
# Whether a busy machine left the program of report.json so little of a CPU that its work rightly gets no finding.
was_starved() {
    jq -e '.summary.wall_seconds as $wall | .wall_time | .gpu_idle_seconds < $wall / 4 and .neither_seconds > .gpu_idle_seconds' \
        report.json >/dev/null && echo 'too little CPU time to expect a finding'
}
