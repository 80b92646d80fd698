/* Pages of a count, of bytes and of a duration other than time. The last two have hostile names. */
import assert from 'node:assert/strict';
import {cellsOf, colourAt, pageTest, press, textOf, tooltipAt} from './browser.js';

const HOSTILE = '__proto__<img src=x></script>';
const rowOf = async (page, name) => (await cellsOf(page, '.rows > div')).find(cells => cells.at(-1).trim() === name);

for (const [file, text, heading, cell] of [
    ['count', '30,000 page-faults', 'Self (count)', '30,000'],
    ['bytes', '30.0 MB', 'Self (bytes)', '30,000,000'],
    ['duration', '3.00 s', 'Self (s)', '3.000'],
])
    pageTest(`every view of a report is in its metric: ${file}`, `${file}.html`, async page => {
        assert.deepEqual((await tooltipAt(page, 2, 0.1)).slice(0, 2), ['setup', `total ${text} (60.0%)`]);
        await press(page, '2');
        assert.deepEqual((await rowOf(page, 'setup')).slice(0, 2), ['60.0%', cell]);
        assert.equal((await rowOf(page, '<unsampled>'))[0], '20.0%');
        assert.ok((await textOf(page, '[role=grid]')).includes(heading));
        assert.equal((await cellsOf(page, '#callers tbody tr'))[0][0], cell);
        await press(page, '3');
        assert.equal((await cellsOf(page, '.listing thead tr'))[0][0], heading);
        assert.deepEqual((await cellsOf(page, '.listing tr.hot'))[0].slice(0, 2), [cell, '100.0%']);
        if (file !== 'duration') assert.doesNotMatch(await textOf(page, 'main'), /\btime\b|seconds|\(s\)/i);
        assert.equal(await page.locator('img').count(), 0);
    });

for (const [file, name, totals, change, cells] of [
    ['count', 'page-faults', ['50,000', '26,000'], 'A 30,000 page-faults, B 6,000 (−24,000', ['30,000', '6,000']],
    ['bytes', HOSTILE, ['50.0 MB', '26.0 MB'], 'A 30.0 MB, B 6.00 MB (−24.0 MB', ['30,000,000', '6,000,000']],
    ['duration', '__proto__', ['5.00 s', '2.60 s'], 'A 3.00 s, B 600 ms (−2.40 s', ['3.000', '0.600']],
])
    pageTest(`a comparison is in its metric: ${file}`, `${file}-compare.html`, async page => {
        assert.match(await textOf(page, '.verdict.less'), /^B has 48% (fewer|less) /);
        const rows = await cellsOf(page, '#verdict tbody tr');
        assert.deepEqual(rows[0].slice(0, 4), [name, ...totals, '0.520']);
        assert.deepEqual(rows[1].slice(0, 2), ['Wall', '5.00 s']);
        assert.deepEqual((await tooltipAt(page, 2, 0.1)).slice(0, 2), ['setup', `total: ${change}, −80%)`]);
        assert.equal(await colourAt(page, 2, 0.1, ['label', 'less-2']), 'less-2');
        assert.deepEqual((await rowOf(page, 'setup')).slice(0, 2), cells);
        assert.equal(await page.locator('img').count(), 0);
    });

pageTest('rows gain the ratios of metrics that the profile has', 'counters.html#functions', async page => {
    const ratios = [];
    for (const name of ['setup', 'exp', 'main']) ratios.push((await rowOf(page, name)).at(-2));
    assert.deepEqual(ratios, ['0.50', '2.00', '']);
});
