# shellcheck shell=bash
# judge_profile JUDGE EXPECTED REPORT PROFILE: runs judge.jq on the JSON report, with any focused reports that the
# expectations need as its `focused`.
judge_profile() {
    local under
    {
        cat "$3"
        jq -r '.under // empty' "$2" | sort -u | while IFS= read -r under; do
            { timeout 10 gpprof report --format=json --focus "$under" "$4" || true; } |
                jq -n --arg under "$under" '{focused: {($under): {functions: [inputs | .functions[]]}}}'
        done
    } | jq -n 'reduce inputs as $part ({}; . * $part)' | jq -r --slurpfile expected "$2" -f "$1"
}
