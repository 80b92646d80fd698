/* A comparison: the verdict, a differential flame graph, and the functions that changed. */

/** A change of at least these shares of the zoomed frame's time gets each stronger colour. */
const CHANGE_STEPS = [0.01, 0.05, 0.2];

/**
 * @param {number} a
 * @param {number} b
 */
function relativeChange(a, b) {
    if (a === 0 || b === 0) return a === b ? '' : a ? 'gone' : 'new';
    return b >= 10 * a
        ? `×${threeDigits(b / a)}`
        : signed((100 * (b - a)) / a, size => `${size.toFixed(size < 10 ? 1 : 0)}%`);
}

/**
 * @param {string} letter
 * @param {(side: number) => void} choose 0 for A, 1 for the other and 2 for both.
 */
function widthChooser(letter, choose) {
    return element(
        'fieldset',
        {},
        element('legend', {}, 'Width'),
        ['A', letter, `A + ${letter}`].map((title, side) => {
            const input = element('input', {type: 'radio', name: `width-${letter}`});
            input.checked = side === 2;
            input.addEventListener('change', () => choose(side));
            return element('label', {}, input, title);
        }),
    );
}

/**
 * @param {string} letter
 * @param {boolean} hasGpu
 */
function changeLegend(letter, hasGpu) {
    const steps = (/** @type {string} */ way, /** @type {string} */ sign) =>
        CHANGE_STEPS.map((step, i) => [`${way}-${i}`, `${sign}${100 * step}%`]);
    const key = legend([
        ...steps('less', '−').reverse(),
        ['label', 'within 1%'],
        ...steps('more', '+'),
        ...(hasGpu ? [['gpu-mark', 'GPU']] : []),
    ]);
    key.append(
        element('li', {}, `Change in ${letter}, as a share of the zoomed frame. It is not tested against the noise.`),
    );
    return key;
}

/** @param {ComparisonData} data */
function differentialGraph(data) {
    const {letter} = data,
        tree = new CallTree(data.tree, data.names, unpack(data.kinds)),
        [a, b] = tree.totals;
    /* Either side alone would hide the paths that only the other has. */
    const widths = [a, b, a.map((ns, node) => ns + b[node])];
    const times = (/** @type {number[]} */ [aNs, bNs]) =>
        `A ${timeText(aNs / 1e9)}, ${letter} ${timeText(bNs / 1e9)}` +
        (aNs === bNs ? '' : ` (${signed((bNs - aNs) / 1e9, timeText)}, ${relativeChange(aNs, bNs)})`);
    tree.setWidths(widths[2]);
    /** @type {FlameGraph} */
    const graph = new FlameGraph(
        tree,
        {
            colour: (node, zoom) => {
                const change = (b[node] - a[node]) / Math.max(a[zoom], b[zoom]);
                const step = CHANGE_STEPS.findLastIndex(least => Math.abs(change) >= least);
                return step < 0 ? 'label' : `${change < 0 ? 'less' : 'more'}-${step}`;
            },
            figure: node => signed((b[node] - a[node]) / 1e9, timeText),
            facts: node => [
                `total: ${times([a[node], b[node]])}`,
                ...(node === ROOT ? [] : [`self: ${times([tree.selfNs(node, 0), tree.selfNs(node, 1)])}`]),
            ],
            share: times,
            underlinesGpu: true,
        },
        {
            key: changeLegend(letter, tree.kinds.includes(KINDS.indexOf('gpu'))),
            controls: widthChooser(letter, side => graph.setWidths(widths[side])),
        },
    );
    return graph;
}

/** @param {ComparisonData} data */
function verdictSection(data) {
    const ratios = Object.entries({Wall: data.wall_ratio, CPU: data.cpu_ratio, GPU: data.gpu_ratio});
    const hasIntervals = ratios.some(([, ratio]) => ratio && ratio.low !== null);
    const rows = ratios.flatMap(([name, ratio]) =>
        ratio
            ? [
                  [
                      name,
                      timeText(ratio.a_seconds),
                      timeText(ratio.b_seconds),
                      ratio.value?.toFixed(3) ?? '',
                      ...(hasIntervals && ratio.low !== null
                          ? [`${ratio.low.toFixed(3)} to ${ratio.high?.toFixed(3) ?? '∞'}`, ratio.verdict]
                          : []),
                  ],
              ]
            : [],
    );
    return element(
        'section',
        {id: 'verdict', 'aria-label': 'Verdict'},
        element('p', {class: `verdict ${data.verdict}`}, data.verdict_text),
        plainTable(
            ['Time', '#A', `#${data.letter}`, `#${data.letter}/A`, ...(hasIntervals ? ['#95% interval', ''] : [])],
            rows,
        ),
        data.warnings.map(warning => element('p', {class: 'notice'}, `Warning: ${warning}`)),
    );
}

/**
 * @param {ComparisonData} data
 * @param {FlameGraph} graph
 */
function changesTable({functions, letter}, graph) {
    const decimals = decimalsFor(Math.max(...graph.tree.totals.map(side => side[ROOT])) / 1e9);
    const seconds = (/** @type {number} */ value) => value.toFixed(decimals);
    const change = (/** @type {number} */ row) => functions[row].b_seconds - functions[row].a_seconds;
    const most = functions.reduce((size, _, row) => Math.max(size, Math.abs(change(row))), Number.MIN_VALUE);
    /** @type {Column[]} */
    const columns = [
        {
            title: 'A (s)',
            hint: 'Mean self time',
            width: 11,
            cell: row => seconds(functions[row].a_seconds),
            key: row => functions[row].a_seconds,
        },
        {
            title: `${letter} (s)`,
            hint: 'Mean self time',
            width: 11,
            cell: row => seconds(functions[row].b_seconds),
            key: row => functions[row].b_seconds,
        },
        {
            title: 'Change',
            hint: 'Sorts by size, whether up or down',
            width: 14,
            key: row => Math.abs(change(row)),
            cell: row => [
                bar([{share: Math.abs(change(row)) / most, colour: change(row) < 0 ? 'less-1' : 'more-1', title: ''}]),
                signed(change(row), seconds),
            ],
        },
        {
            title: 'Margin',
            hint: 'Blank if the row was not tested; * if the change is beyond it',
            width: 13,
            key: row => functions[row].margin_seconds ?? -1,
            cell: row => {
                const {margin_seconds: margin, significant} = functions[row];
                return margin !== null && `±${seconds(margin)} ${significant ? '*' : ' '}`;
            },
        },
        {
            title: 'Name',
            hint: 'A source function or GPU task',
            key: row => functions[row].name.toLowerCase(),
            cell: row => {
                const {name, significant, reasons} = functions[row];
                return [name, element('span', {class: 'aside'}, `  ${significant ? reasons.join('; ') : ''}`)];
            },
        },
    ];
    const isTested = functions.some(row => row.margin_seconds !== null);
    const table = new LongTable(
        'Self time',
        columns.filter(column => isTested || column.title !== 'Margin'),
        functions.map(({name}) => name),
        {sortBy: columns[2], select: row => graph.markFunction(functions[row].name), open: () => graph.goToMatch(1)},
    );
    table.element.append(
        keyHints([
            ['↑ ↓', 'move, and mark it in the flame graph'],
            ['Enter', 'go there'],
            ...(isTested ? [['*', 'is a change beyond the noise']] : []),
        ]),
    );
    return table;
}

/**
 * @param {ComparisonData} data
 * @returns {View}
 */
function comparisonView(data) {
    const graph = differentialGraph(data);
    /** @type {(id: string, text: string) => HTMLElement} The first line of the text is its heading. */
    const textSection = (id, text) => {
        const [title, ...lines] = text.trim().split('\n');
        return section(
            id,
            title.replace(/[.:]$/, ''),
            lines.length > 0 && preformatted(lines.join('\n').replace(/^ {2}/gm, '')),
        );
    };
    const output = textSection('output', data.output_text);
    output.classList.toggle('notice', data.output_differs === true);
    return {
        element: element(
            'div',
            {class: 'comparison'},
            element(
                'div',
                {class: 'panels'},
                verdictSection(data),
                element('div', {}, textSection('why', data.reasons_text), output),
            ),
            data.functions.length > 0
                ? [graph.element, changesTable(data, graph).element]
                : element('p', {class: 'empty'}, 'No time was recorded.'),
        ),
        search: graph.search.input,
    };
}

/** @param {CompareData} data */
function showComparisons({sides, comparisons}) {
    const header = [
        element('h1', {}, 'Comparison'),
        element(
            'dl',
            {id: 'summary'},
            sides
                .trimEnd()
                .split('\n')
                .flatMap(line => {
                    const [, letter, label] = /^([A-Z]) {2}(.*)/.exec(line) ?? [];
                    return letter
                        ? [element('dt', {}, letter), element('dd', {class: 'code'}, label)]
                        : element('dd', {}, line);
                }),
        ),
    ];
    showPage(
        'Comparison',
        header,
        comparisons.map(data => {
            const {value} = data.wall_ratio,
                ratio = value === null ? '' : `: ${value.toFixed(3)}`;
            return {id: data.letter, title: `${data.letter}/A${ratio}`, create: () => comparisonView(data)};
        }),
    );
}
