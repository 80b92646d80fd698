/* What the page takes from the text report, so that both say the same in the same words. */

/** @typedef {{title: string, body: string}} TextSection The title is empty for a remark that has none. */

/**
 * The summary ends at the first blank line. A section begins with a blank line and a heading that ends in a colon.
 * @param {string} text
 */
function splitTextReport(text) {
    const [summary, ...paragraphs] = text.trimEnd().split('\n\n');
    /** @type {TextSection[]} */
    const sections = [];
    for (const paragraph of paragraphs) {
        const [, title, body] = /^(\S.*):\n([^]*)/.exec(paragraph) ?? [];
        const last = sections.at(-1);
        if (title) sections.push({title, body});
        else if (last) last.body += `\n\n${paragraph}`;
        else sections.push({title: '', body: paragraph});
    }
    return {summary, sections};
}

/**
 * The summary is a headline, and then facts that each begin with a short label or continue the last.
 * @param {string} command
 * @param {string} summary
 */
function reportHeader(command, summary) {
    const LABEL_WIDTH = 8;
    const [headline, ...lines] = summary.split('\n');
    const facts = lines.flatMap(line => {
        const label = line.slice(0, LABEL_WIDTH).trim();
        const attributes = {class: label === 'note' ? 'notice' : 'fact'};
        return [label && element('dt', attributes, label), element('dd', attributes, line.slice(LABEL_WIDTH))];
    });
    const ending = element('span', {class: 'aside'}, headline.slice(command.length + ': '.length));
    return [element('h1', {}, element('code', {}, command), ' ', ending), element('dl', {id: 'summary'}, facts)];
}

/**
 * @param {TextSection[]} sections
 * @returns {View}
 */
function tablesView(sections) {
    const parts = sections.map(({title, body}, i) =>
        title ? section(`table-${i}`, title, preformatted(body)) : preformatted(body),
    );
    return {element: element('div', {}, parts)};
}
