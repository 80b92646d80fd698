/* What the overview says before its flame graph: advice, and where the wall time went. */

/** @param {Profile} profile */
function adviceSection(profile) {
    return section(
        'advice',
        'Advice',
        profile.data.advice.map((advice, i) => {
            const place = advice.file && baseName(advice.file) + (advice.line ? `:${advice.line}` : '');
            return element(
                'details',
                i === 0 ? {open: ''} : {},
                element('summary', {}, element('strong', {}, timeText(advice.seconds)), advice.title),
                element('p', {}, advice.evidence),
                element('p', {}, advice.remedy),
                (advice.function || place) &&
                    element(
                        'p',
                        {class: 'aside'},
                        advice.function && profile.linkByName(advice.function),
                        place && ` ${place}`,
                    ),
            );
        }),
    );
}

/**
 * @param {Profile} profile
 * @param {WallTime} wall
 */
function wallTimeSection(profile, wall) {
    const MOST_NAMES = 3;
    const parts = [
        {colour: 'both-strong', title: 'Host and GPU both working', seconds: wall.both_working_seconds},
        {
            colour: 'gpu-strong',
            title: 'Host waiting for the GPU',
            seconds: wall.host_waiting_seconds,
            names: wall.waited_for,
        },
        {
            colour: 'host-strong',
            title: 'GPU idle, host working',
            seconds: wall.gpu_idle_seconds,
            names: wall.idle_during,
        },
        {colour: 'label-strong', title: 'Neither working', seconds: wall.neither_seconds},
        {colour: 'start-strong', title: 'Start-up', seconds: wall.start_up_seconds},
    ];
    const whole = parts.reduce((sum, part) => sum + part.seconds, 0);
    const rows = parts.map(({colour, title, seconds, names = []}) => [
        [
            swatch(colour),
            title,
            names.length > 0 &&
                element(
                    'ul',
                    {class: 'causes'},
                    names
                        .slice(0, MOST_NAMES)
                        .map(cause => element('li', {}, profile.linkByName(cause.name), ` ${timeText(cause.seconds)}`)),
                ),
        ],
        timeText(seconds),
        percentText(seconds, whole),
    ]);
    return section(
        'wall-time',
        'Where the wall time went',
        bar(parts.map(part => ({...part, share: part.seconds / (whole || 1)}))),
        plainTable(['State', '#Time', '#Share'], rows),
    );
}
