/* Numbers as text. They are the same in every locale, as in the text report. */

/**
 * Enough for three digits of the whole and one more, so that a column lines up.
 * @param {number} wholeSeconds
 */
function decimalsFor(wholeSeconds) {
    return Math.min(Math.max(3 - Math.floor(Math.log10(wholeSeconds || 1)), 2), 6);
}

/** @param {number} count */
function countText(count) {
    return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** @param {number} value */
function threeDigits(value) {
    return Math.abs(value) >= 99.95 || value === 0 ? countText(value) : value.toPrecision(3);
}

/** @param {number} seconds */
function timeText(seconds) {
    const size = Math.abs(seconds);
    if (size >= 0.9995 || size === 0) return `${threeDigits(seconds)} s`;
    return size >= 0.0009995 ? `${threeDigits(seconds * 1e3)} ms` : `${threeDigits(seconds * 1e6)} µs`;
}

/** @param {number} bytes */
function bytesText(bytes) {
    const UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB'];
    const power = Math.max(
        UNITS.findLastIndex((_, i) => bytes >= 0.9995 * 1000 ** i),
        0,
    );
    return `${power ? threeDigits(bytes / 1000 ** power) : countText(bytes)} ${UNITS[power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percentText(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} change
 * @param {(size: number) => string} text
 */
function signed(change, text) {
    return (change > 0 ? '+' : change < 0 ? '−' : '') + text(Math.abs(change));
}

/**
 * @param {number} count
 * @param {string} noun
 */
function plural(count, noun) {
    return `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} text */
function capitalised(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} path */
function baseName(path) {
    return path.slice(path.lastIndexOf('/') + 1);
}
