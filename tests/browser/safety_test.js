/* Hostile text stays text, and every view can be read and reached. */
import assert from 'node:assert/strict';
import {cellsOf, pageTest, press, readJson, textOf, tooltipAt} from './browser.js';

async function inEachView(page, check) {
    const views = Math.max(await page.locator('.tabs a').count(), 1);
    for (let view = 1; view <= views; view++) {
        await press(page, String(view));
        await check(view);
    }
}

const assertNoMarkup = async page => assert.equal(await page.locator('img, body script:not(#data)').count(), 0);

pageTest("a report's names, paths and command", 'hostile.html', async page => {
    const {summary, functions} = readJson('hostile.json');
    assert.match(summary.command, /<\/script><!--<script><img/);
    assert.equal(await page.locator('h1 code').textContent(), summary.command);
    assert.deepEqual(await page.locator('dd.notice').allTextContents(), summary.notices);
    assert.equal((await tooltipAt(page, 1, 0.1))[0], functions[0].name);
    await inEachView(page, () => assertNoMarkup(page));
    /* Wide enough for whole names. */
    await page.setViewportSize({width: 3000, height: 1000});
    await press(page, '2');
    const names = (await cellsOf(page, '.rows > div')).map(cells => cells.at(-1));
    assert.deepEqual(names.sort(), functions.map(row => row.name).sort());
    await press(page, 'Enter', 'Enter');
    assert.match(await textOf(page, '.found'), /^Matched/);
});

pageTest("a comparison's names", 'hostile-compare.html', async page => {
    assert.match(await textOf(page, '.rows'), /<\/script><!--<script><img/);
    await assertNoMarkup(page);
});

pageTest('the policy would stop markup and requests', 'known.html', async page => {
    page.removeAllListeners('console');
    page.removeAllListeners('request');
    await assert.rejects(
        page.evaluate(() => document.write('<b>')),
        /Trusted/,
    );
    await assert.rejects(
        page.evaluate(() => fetch('data:,text')),
        /fetch/,
    );
});

/** WCAG's ratio between two of the style sheet's colours. */
function contrasts(pairs) {
    const luminance = name => {
        const hex = getComputedStyle(document.body).getPropertyValue(`--${name}`).slice(1);
        const parts = (hex.length === 3 ? hex.replace(/./g, '$&$&') : hex)
            .match(/../g)
            .map(part => parseInt(part, 16) / 255);
        const [red, green, blue] = parts.map(part =>
            part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4,
        );
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    return pairs.map(pair => [pair.join(' on '), Math.max(...pair.map(luminance)) / Math.min(...pair.map(luminance))]);
}

for (const [colorScheme, file] of [
    ['light', 'known.html'],
    ['dark', 'hostile-compare.html'],
])
    pageTest(
        `${file} in ${colorScheme} has contrast and a visible focus, and fits 800 pixels`,
        file,
        async page => {
            const shades = ['host', 'less', 'more'].flatMap(name => [0, 1, 2].map(shade => `${name}-${shade}`));
            const fills = [...shades, 'gpu', 'label', 'blocked', 'faded', 'match'].map(fill => ['text', fill]);
            const grounds = ['page', 'panel', 'selected', 'notice'].flatMap(ground =>
                ['text', 'muted', 'accent'].map(ink => [ink, ground]),
            );
            assert.deepEqual(
                (await page.evaluate(contrasts, [...fills, ...grounds])).filter(([, ratio]) => !(ratio >= 4.5)),
                [],
            );
            await page.keyboard.press('Tab');
            assert.equal(await page.evaluate(() => getComputedStyle(document.activeElement).outlineWidth), '2px');
            await page.evaluate(() => document.activeElement.blur());
            await inEachView(page, async view =>
                assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 800), `view ${view}`),
            );
        },
        {colorScheme, width: 800},
    );
