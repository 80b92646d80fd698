/* B is known.sql with exp at half its time, setup at twice its own, and save renamed. C is as A. */
import assert from 'node:assert/strict';
import {
    assertClose,
    cellsOf,
    colourAt,
    pageTest,
    press,
    readJson,
    selectedFrame,
    textOf,
    tooltipAt,
} from './browser.js';

const [expected] = readJson('compare.json').comparisons;
const FILLS = ['label', 'less-0', 'less-1', 'less-2', 'more-0', 'more-1', 'more-2'];

pageTest('the verdict and rows are those of the JSON output', 'compare.html', async page => {
    assert.match(await textOf(page, '.verdict'), /^B is slower: it takes 20% more time than A/);
    assertClose((await cellsOf(page, '#verdict tbody tr'))[0][3], expected.wall_ratio.value, 5e-4);
    const rows = await cellsOf(page, '.rows > div');
    assert.equal(rows.length, expected.functions.length);
    for (const [a, b, change, margin, name] of rows) {
        const row = expected.functions.find(candidate => name.startsWith(`${candidate.name}  `));
        assertClose(a, row.a_seconds, 5e-3);
        assertClose(b, row.b_seconds, 5e-3);
        assertClose(change, row.b_seconds - row.a_seconds, 5e-3);
        assert.equal(margin.includes('*'), row.significant);
    }
    const sum = key => expected.functions.reduce((seconds, row) => seconds + row[key], 0);
    const [, a, b] = /A ([\d.]+) s, B ([\d.]+) s/.exec(await textOf(page, '.selection'));
    assertClose(a, sum('a_seconds'), 5e-3);
    assertClose(b, sum('b_seconds'), 5e-2);
});

pageTest('frames are coloured by their change, and a path of one side shows', 'compare.html', async page => {
    assert.deepEqual((await tooltipAt(page, 2, 0.1)).slice(0, 2), [
        'solve',
        'total: A 5.00 s, B 4.00 s (−1.00 s, −20%)',
    ]);
    assert.equal(await colourAt(page, 2, 0.1, FILLS), 'less-1');
    assert.equal(await colourAt(page, 2, 0.6, FILLS), 'more-1');
    assert.equal(await colourAt(page, 3, 0.1, FILLS), 'label');
    const outermost = async (...places) => {
        const lines = [];
        for (const place of places) lines.push((await tooltipAt(page, 1, place)).slice(0, 2).join(' '));
        return lines.sort();
    };
    const [gone, added] = [
        'save total: A 1.50 s, B 0 s (−1.50 s, gone)',
        'store total: A 0 s, B 1.50 s (+1.50 s, new)',
    ];
    assert.deepEqual(await outermost(0.83, 0.91), [gone, added]);
    await page.getByRole('radio', {name: 'A + B'}).focus();
    await press(page, 'ArrowLeft');
    assert.deepEqual(await outermost(0.83, 0.91), [added, added]);
});

pageTest('a row leads to its frame, and each side has a view', 'compare.html', async page => {
    await page.getByRole('grid').focus();
    await press(page, 'ArrowDown', 'Enter');
    assert.equal(await selectedFrame(page), 'setup');
    await press(page, '2');
    assert.match(await textOf(page, '.verdict'), /^Unclear: C/);
    assert.equal(await colourAt(page, 2, 0.1, FILLS), 'label');
});
