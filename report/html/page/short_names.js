/* Names that are too long for their place. base/text/name_ranks.h describes the ranks, which say what to keep. */

const RANK_DIGIT = 35;
const RANK_LAST = 91;

/** @typedef {{letters: string[], rank: number}} Run */

/**
 * The characters up to that rank, with `gap` for each stretch of others.
 * @param {Run[]} runs
 * @param {number} most
 * @param {string} gap
 */
function downToRank(runs, most, gap) {
    return runs.flatMap(({letters, rank}, i) => (rank <= most ? letters : runs[i - 1]?.rank > most ? [] : [...gap]));
}

class ShortNames {
    /**
     * @param {string[]} names
     * @param {string[]} ranks Of each name.
     */
    constructor(names, ranks) {
        this.ranks = new Map(names.map((name, i) => [name, ranks[i]]));
        /** @type {Map<string, string>} What each result of `apart` stands for. */
        this.given = new Map();
        /** @type {Map<string, string>} The number of each name that has needed one. */
        this.marks = new Map();
    }

    /** @param {string} name */
    runsOf(name) {
        const letters = [...name],
            ranks = this.ranks.get(name);
        if (ranks === undefined) return [{letters, rank: 0}];
        const number = (/** @type {number} */ i) => ranks.charCodeAt(i) - RANK_DIGIT;
        return Array.from({length: ranks.length / 2}, (_, i) => ({
            letters: letters.splice(0, number(2 * i)),
            rank: number(2 * i + 1),
        }));
    }

    /**
     * @param {string} name
     * @param {number} room In characters.
     */
    fit(name, room) {
        if (name.length <= room) return name;
        const runs = this.runsOf(name),
            least = downToRank(runs, 0, '');
        let best = least.length > room ? [...least.slice(0, room - 1), '…'] : least;
        /* A gap is one character, so a higher rank never gives a shorter name. */
        for (let low = 0, high = RANK_LAST; low < high;) {
            const middle = Math.floor((low + high) / 2),
                kept = downToRank(runs, middle, '…');
            if (kept.length <= room) [best, low] = [kept, middle + 1];
            else high = middle;
        }
        return best.join('');
    }

    /**
     * As `fit`, for the rows of a table: a name that would read as an earlier one gains a number.
     * @param {string} name
     * @param {number} room
     */
    apart(name, room) {
        const NARROWEST = 12;
        room = Math.max(room, NARROWEST);
        let short = this.fit(name, room);
        if ((this.ranks.has(short) ? short : (this.given.get(short) ?? name)) !== name) {
            const mark = this.marks.get(name) ?? ` #${this.marks.size + 2}`;
            this.marks.set(name, mark);
            short = this.fit(name, room - mark.length) + mark;
        }
        this.given.set(short, name);
        return short;
    }
}

/**
 * How many characters of a fixed-width font fit across `box`, once it is laid out.
 * @param {HTMLElement} box
 */
function lettersAcross(box) {
    const context = /** @type {CanvasRenderingContext2D} */ (element('canvas').getContext('2d'));
    const {fontSize, fontFamily} = getComputedStyle(box);
    context.font = `${fontSize} ${fontFamily}`;
    return Math.floor(box.clientWidth / context.measureText('0').width);
}
