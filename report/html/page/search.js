/* The boxes that find functions by name. */

/**
 * Plain text matches anywhere in a name, in either case, since C++ names are full of what a pattern would take for
 * operators. Between slashes it is a regular expression. Null for an empty query or a broken expression.
 * @param {string} query
 * @returns {((name: string) => boolean) | null}
 */
function nameMatcher(query) {
    if (!/^\/.+\/$/.test(query)) {
        const lower = query.toLowerCase();
        return query ? name => name.toLowerCase().includes(lower) : null;
    }
    try {
        const pattern = new RegExp(query.slice(1, -1));
        return name => pattern.test(name);
    } catch {
        return null;
    }
}

/**
 * @param {string} label
 * @param {(matches: ((name: string) => boolean) | null) => string} search Applies it, and returns what it found.
 * @param {() => void} accept For Enter.
 */
function searchBox(label, search, accept) {
    const input = element('input', {
        type: 'search',
        placeholder: `${label}: text or /regex/`,
        'aria-label': label,
        spellcheck: 'false',
    });
    const found = element('output', {class: 'found'});
    const update = () => {
        const matches = nameMatcher(input.value);
        const result = search(matches);
        found.textContent = input.value && !matches ? 'Not a regular expression' : result;
    };
    /** @param {string} query */
    const set = query => {
        input.value = query;
        update();
    };
    input.addEventListener('input', update);
    onKeys(input, {Enter: accept, Escape: () => set('')});
    return {input, found, set, update};
}

/**
 * A query for that name alone.
 * @param {string} name
 */
function exactQuery(name) {
    return `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`;
}
