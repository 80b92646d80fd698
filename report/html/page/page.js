/* The frame of the page. Its address is #VIEW or #VIEW/FUNCTION, so that Back and bookmarks work. */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {HTMLInputElement} [search]
 * @property {(id: number | null) => void} [go] Called whenever the view is shown, with the address's function.
 */

/** @typedef {{id: string, title: string, create: () => View, view?: View}} Tab A view is made when first shown. */

/**
 * @param {string} title
 * @param {HTMLElement[]} header
 * @param {(Tab | false)[]} possibleTabs
 */
function showPage(title, header, possibleTabs) {
    const tabs = possibleTabs.filter(tab => tab !== false),
        main = element('main');
    const links = tabs.map(tab => element('a', {href: `#${tab.id}`}, tab.title));
    const hint = keyHints([[`1–${Math.min(tabs.length, 9)}`, 'change view']]);
    let current = tabs[0];
    const route = () => {
        const [id, argument = ''] = location.hash.slice(1).split('/');
        current = tabs.find(tab => tab.id === id) ?? tabs[0];
        current.view ??= current.create();
        if (!current.view.element.isConnected) main.append(current.view.element);
        tabs.forEach((tab, i) => {
            tab.view?.element.toggleAttribute('hidden', tab !== current);
            links[i].setAttribute('aria-current', String(tab === current));
        });
        current.view.go?.(/^\d+$/.test(argument) ? Number(argument) : null);
    };

    document.title = `${title} – gpprof`;
    document.body.append(
        element(
            'header',
            {},
            header,
            tabs.length > 1 && element('nav', {class: 'tabs', 'aria-label': 'Views'}, links, hint),
        ),
        main,
    );
    addEventListener('hashchange', route);
    addEventListener('keydown', event => {
        if (isBrowserShortcut(event) || (event.target instanceof HTMLInputElement && event.target.type === 'search'))
            return;
        if (event.key === '/' && current.view?.search) {
            event.preventDefault();
            current.view.search.select();
            current.view.search.focus();
        } else if (/^[1-9]$/.test(event.key)) {
            links[Number(event.key) - 1]?.click();
        }
    });
    route();
}

/* By then all the files, which the build joins into one script, have run. */
addEventListener('DOMContentLoaded', () => {
    /** @type {ReportData | CompareData} */
    const data = JSON.parse(document.querySelector('script#data')?.textContent ?? '');
    if ('comparisons' in data) showComparisons(data);
    else showReport(data);
});
