/* Kernels against their device's peaks, on logarithmic axes. */

const MOST_PLOTTED = 30;
const PLOT = {width: 600, height: 400, left: 80, right: 24, top: 20, bottom: 48};

/**
 * From powers of ten that leave some room around the values.
 * @param {number[]} values
 * @param {number} from
 * @param {number} to
 */
function logarithmicAxis(values, from, to) {
    const MARGIN = 0.2,
        MOST_TICKS = 10,
        logarithms = values.length ? values.map(Math.log10) : [1];
    const low = Math.floor(Math.min(...logarithms) - MARGIN),
        high = Math.ceil(Math.max(...logarithms) + MARGIN);
    const step = Math.ceil((high - low) / MOST_TICKS),
        ticks = [];
    for (let power = low; power <= high; power += step)
        ticks.push({
            value: 10 ** power,
            text:
                Math.abs(power) > 6 ? `1e${power}` : power < 0 ? (10 ** power).toFixed(-power) : countText(10 ** power),
        });
    const at = (/** @type {number} */ value) => from + ((to - from) * (Math.log10(value) - low)) / (high - low);
    return {least: 10 ** low, most: 10 ** high, ticks, at};
}

/** @typedef {ReturnType<typeof logarithmicAxis>} Axis */
/** @typedef {{flops: number, bytes: number}} Roof */

/**
 * Kernels differ in their peak when they differ in precision or device.
 * @param {RooflineKernel[]} kernels
 * @returns {Roof[]}
 */
function distinctRoofs(kernels) {
    const roofs = new Map();
    for (const {peak_gflops: flops, peak_gbytes_per_second: bytes} of kernels)
        if (flops && bytes) roofs.set(`${flops} ${bytes}`, {flops, bytes});
    return [...roofs.values()];
}

/**
 * @param {Roof} roof
 * @param {Axis} x
 * @param {Axis} y
 * @param {boolean} labelsSlope Roofs may share one.
 */
function roofShape({flops, bytes}, x, y, labelsSlope) {
    const start = Math.max(x.least, y.least / bytes);
    const [x0, y0, x1, y1] = [x.at(start), y.at(start * bytes), x.at(flops / bytes), y.at(flops)];
    const angle = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
    return shape(
        'g',
        {class: 'roof'},
        shape('path', {d: `M${x0} ${y0}L${x1} ${y1}H${x.at(x.most)}`}),
        shape('text', {x: x.at(x.most) - 6, y: y1 - 6, 'text-anchor': 'end'}, `${threeDigits(flops)} GFLOP/s`),
        labelsSlope && shape(
            'text',
            {x: -12, y: -7, 'text-anchor': 'end', transform: `translate(${x1} ${y1}) rotate(${angle})`},
            `${threeDigits(bytes)} GB/s`,
        ),
    );
}

/**
 * @param {Axis} x
 * @param {Axis} y
 */
function axesShape(x, y) {
    const [left, right, bottom, top] = [x.at(x.least), x.at(x.most), y.at(y.least), y.at(y.most)];
    return shape(
        'g',
        {class: 'axes', 'text-anchor': 'middle'},
        x.ticks.flatMap(({value, text}) => [
            shape('path', {d: `M${x.at(value)} ${top}V${bottom}`}),
            shape('text', {x: x.at(value), y: bottom + 17}, text),
        ]),
        y.ticks.flatMap(({value, text}) => [
            shape('path', {d: `M${left} ${y.at(value)}H${right}`}),
            shape('text', {x: left - 6, y: y.at(value) + 4, 'text-anchor': 'end'}, text),
        ]),
        shape('text', {x: (left + right) / 2, y: PLOT.height - 8}, 'Intensity: operations per byte requested'),
        shape('text', {transform: `translate(13 ${(top + bottom) / 2}) rotate(-90)`}, 'GFLOP/s'),
    );
}

/** @param {RooflineKernel[]} kernels */
function rooflinePlot(kernels) {
    const RADIUS = 9,
        roofs = distinctRoofs(kernels),
        placed = kernels.filter(kernel => kernel.intensity);
    const x = logarithmicAxis(
        [...placed.map(kernel => kernel.intensity ?? 0), ...roofs.map(roof => roof.flops / roof.bytes)],
        PLOT.left,
        PLOT.width - PLOT.right,
    );
    const y = logarithmicAxis(
        [
            ...placed.map(kernel => kernel.gflops ?? 0).filter(Boolean),
            ...roofs.flatMap(roof => [roof.flops, roof.flops / 10]),
        ],
        PLOT.height - PLOT.bottom,
        PLOT.top,
    );
    const marks = kernels.map(({name, intensity, gflops}, i) => {
        if (!intensity) return null;
        const cx = x.at(intensity),
            cy = gflops ? y.at(gflops) : y.at(y.least) - RADIUS - 2;
        return shape(
            'g',
            {class: gflops ? 'kernel' : 'kernel unplaced'},
            shape(
                'title',
                {},
                `${name}: ${threeDigits(intensity)} per byte${gflops ? `, ${threeDigits(gflops)} GFLOP/s` : ''}`,
            ),
            !gflops && shape('path', {d: `M${cx} ${PLOT.top}V${cy}`}),
            shape('circle', {cx, cy, r: RADIUS}),
            shape('text', {x: cx, y: cy + 4, 'text-anchor': 'middle'}, String(i + 1)),
        );
    });
    /* The first kernels matter most, so they go on top. */
    return shape(
        'svg',
        {
            viewBox: `0 0 ${PLOT.width} ${PLOT.height}`,
            role: 'img',
            'aria-label': 'Roofline plot of the kernels in the table',
        },
        axesShape(x, y),
        roofs.map(roof => roofShape(roof, x, y, roof === roofs.find(({bytes}) => bytes === roof.bytes))),
        marks.reverse(),
    );
}

/**
 * @param {Profile} profile
 * @returns {View}
 */
function rooflineView(profile) {
    const kernels = profile.data.roofline ?? [];
    const figure = (/** @type {number | null} */ value) => (value === null ? '' : threeDigits(value));
    const table = plainTable(
        ['#', '#Intensity', '#GFLOP/s', '#GB/s', 'Bound by', 'Kernel'],
        kernels.map((kernel, i) => [
            String(i + 1),
            figure(kernel.intensity),
            figure(kernel.gflops),
            figure(kernel.gbytes_per_second),
            kernel.exact ? kernel.bound : 'not exact',
            profile.linkByName(kernel.name),
        ]),
    );
    return {
        element: section(
            'roofline',
            'Roofline',
            element(
                'p',
                {class: 'aside'},
                'Operations and bytes are counted in the PTX. They are bytes requested, before caches, so a ' +
                    'kernel can lie above the slope. A kernel whose counts are not exact has only an intensity, ' +
                    `drawn as a dashed line.${kernels.length > MOST_PLOTTED ? ` The first ${MOST_PLOTTED} are plotted.` : ''}`,
            ),
            element('div', {class: 'panels'}, rooflinePlot(kernels.slice(0, MOST_PLOTTED)), element('div', {}, table)),
        ),
    };
}
