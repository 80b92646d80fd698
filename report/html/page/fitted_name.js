/* Names that are too long for their place. */

/** @param {string} name */
function withoutTemplateArguments(name) {
    let depth = 0;
    let short = '';
    for (const letter of name) {
        if (letter === '>' && depth > 0) depth--;
        if (depth === 0) short += letter;
        if (letter === '<') depth++;
    }
    /* A label has no arguments, and the brackets of an operator need not pair. */
    return depth > 0 || name.startsWith('<') ? name : short;
}

/**
 * Gives up what says least first: the mark of a GPU task, template arguments, the outer scopes, and then the end.
 * @param {string} name
 * @param {number} room In characters.
 */
function fittedName(name, room) {
    let short = name;
    if (short.length > room) short = short.replace(/^\[gpu\] /, '');
    if (short.length > room) short = withoutTemplateArguments(short);
    for (let scope; short.length > room && (scope = /^…?[^:(]+::/.exec(short));)
        short = `…${short.slice(scope[0].length)}`;
    return short.length > room ? `${short.slice(0, room - 1).replace(/^…/, '')}…` : short;
}
