/* The flame graph of known.sql, which has 9.5 s: main 7.5 (solve 5, setup 2.5), save 1.5 and <unsampled> 0.5. */
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {clickFrame, colourAt, pageTest, press, selectedFrame, textOf, tooltipAt} from './browser.js';

const FILLS = ['host-0', 'host-1', 'host-2', 'gpu', 'label', 'blocked', 'faded', 'match'];

pageTest('the keys reach every path, and its self time is that of the folded stacks', 'known.html', async page => {
    const found = [];
    const visit = async path => {
        const [, self, unit] = /self ([\d.]+) (s|ms)/.exec(await textOf(page, '.selection')) ?? [];
        if (Number(self)) found.push(`${path.join(';')} ${self * (unit === 's' ? 1e6 : 1e3)}`);
        const names = [];
        for (let key = 'ArrowDown'; ; key = 'ArrowRight') {
            await page.keyboard.press(key);
            const name = await selectedFrame(page);
            if (name === (names.at(-1) ?? path.at(-1))) break;
            names.push(name);
            /* Zoomed to the parent, the arrows stay among its children. */
            await page.keyboard.press('Enter');
            await visit([...path, name]);
            for (const back of ['ArrowUp', 'Enter', 'ArrowDown', ...names.slice(1).map(() => 'ArrowRight')])
                await page.keyboard.press(back);
        }
        if (names.length) for (const back of ['ArrowUp', 'Enter']) await page.keyboard.press(back);
    };
    await page.locator('.flame').focus();
    await visit([]);
    assert.deepEqual(found.sort(), readFileSync('known.folded', 'utf8').trim().split('\n').sort());
});

pageTest('widths follow times, and the GPU has its own colour', 'known.html', async page => {
    assert.deepEqual(await tooltipAt(page, 2, 4.9 / 9.5), ['solve', 'total 5.00 s (52.6%)', 'self 0 s (0.0%)', 'app']);
    assert.equal((await tooltipAt(page, 2, 5.1 / 9.5))[0], 'setup');
    assert.equal((await tooltipAt(page, 2, 8.8 / 9.5))[0], '[gpu] memcpy DtoH');
    assert.equal(await colourAt(page, 2, 8.8 / 9.5, FILLS), 'gpu');
    assert.match(await colourAt(page, 2, 0.3, FILLS), /^host/);
    assert.equal(await colourAt(page, 4, 4.5 / 9.5, FILLS), 'blocked');
    await page.emulateMedia({colorScheme: 'dark'});
    await press(page);
    assert.equal(await colourAt(page, 2, 8.8 / 9.5, FILLS), 'gpu');
});

pageTest('a click zooms, and Backspace and Reset go back', 'known.html', async page => {
    await clickFrame(page, 2, 0.6);
    assert.equal(await selectedFrame(page), 'setup');
    assert.equal((await tooltipAt(page, 3, 0.39))[0], '[gpu] stencil');
    assert.equal(await colourAt(page, 1, 0.95, FILLS), 'faded');
    await press(page, 'Backspace');
    assert.equal((await tooltipAt(page, 2, 0.65))[0], 'solve');
    await page.getByRole('button', {name: 'Reset'}).click();
    assert.equal((await tooltipAt(page, 2, 0.65))[0], 'setup');
});

pageTest('a search counts nested matches once, and goes through them', 'known.html', async page => {
    const search = async query => {
        await press(page, '/');
        await page.keyboard.type(query);
        const found = await textOf(page, '.found');
        await press(page, 'Enter');
        await page.locator('.flame').focus();
        return found;
    };
    assert.equal(await search('/^(solve|exp|save)$/'), 'Matched: 6.50 s (68.4%), in 2 places');
    assert.equal(await search('/(/'), 'Not a regular expression');
    assert.equal(await search('nothing'), 'No match');
    assert.equal(await search('[GPU] sten'), 'Matched: 3.00 s (31.6%), in 2 places');
    assert.match(await textOf(page, '.selection'), /stencil\ntotal 2.00 s/);
    assert.equal(await colourAt(page, 3, 5.5 / 9.5, FILLS), 'match');
    await press(page, 'n');
    assert.match(await textOf(page, '.selection'), /stencil\ntotal 1.00 s/);
    await press(page, 'Escape');
    assert.equal(await colourAt(page, 3, 5.5 / 9.5, FILLS), 'gpu');
});

pageTest('a frame leads to its function, and back', 'known.html', async page => {
    await page.locator('.flame').focus();
    await press(page, 'ArrowDown', 'ArrowDown', 'f');
    assert.equal(await textOf(page, '#details h2'), 'solve');
    await page.goBack();
    await press(page);
    await press(page, 'ArrowRight');
    assert.equal(await selectedFrame(page), 'setup');
});
