/* Where the frames of a flame graph go. The root is on top, and siblings are in order of width. */

/**
 * Siblings that are too narrow to draw share one box, which has their list as `narrow` and their parent as `node`.
 * @typedef {{node: number, x: number, width: number, narrow: number[] | null}} Box
 */

const NARROWEST_FRAME = 2;

class FlameLayout {
    /**
     * @param {CallTree} tree
     * @param {number} zoom The node that fills the width, as its callers do.
     * @param {number} width In pixels.
     */
    constructor(tree, zoom, width) {
        this.tree = tree;
        this.scale = width / (tree.widths[zoom] || 1);
        /** @type {Box[][]} */
        this.rows = tree.path(zoom).map(node => [{node, x: 0, width, narrow: null}]);
        this.zoomRow = this.rows.length - 1;
        for (let row = this.rows[this.zoomRow]; (row = row.flatMap(box => this.boxesUnder(box))).length > 0;)
            this.rows.push(row);
    }

    /** @param {Box} parent */
    boxesUnder(parent) {
        const children = parent.narrow ? [] : this.tree.children(parent.node);
        /** @type {Box[]} */
        const boxes = [];
        let x = parent.x;
        for (const [index, node] of children.entries()) {
            const width = this.tree.widths[node] * this.scale;
            if (width < NARROWEST_FRAME) {
                const narrow = children.slice(index),
                    all = this.widthOf(narrow);
                if (all >= 1) boxes.push({node: parent.node, x, width: all, narrow});
                break;
            }
            boxes.push({node, x, width, narrow: null});
            x += width;
        }
        return boxes;
    }

    /** @param {number[]} nodes */
    widthOf(nodes) {
        return nodes.reduce((sum, node) => sum + this.tree.widths[node], 0) * this.scale;
    }

    /**
     * The place of a node above or under the zoomed one, even if it is too narrow to have a box.
     * @param {number} node
     */
    place(node) {
        const path = this.tree.path(node),
            row = path.length - 1;
        let x = 0;
        for (let i = this.zoomRow; i < row; i++) {
            const siblings = this.tree.children(path[i]);
            x += this.widthOf(siblings.slice(0, siblings.indexOf(path[i + 1])));
        }
        return {row, x, width: row > this.zoomRow ? this.widthOf([node]) : this.rows[0][0].width};
    }

    /**
     * @param {number} row
     * @param {number} x
     */
    boxAt(row, x) {
        return this.rows[row]?.find(box => box.x <= x && x < box.x + box.width);
    }

    /**
     * The sibling on that side, or else the next frame in the row, or else the node itself.
     * @param {number} node
     * @param {1 | -1} step
     */
    neighbour(node, step) {
        const {row, x} = this.place(node);
        if (row <= this.zoomRow) return node;
        const parent = this.tree.parents[node],
            siblings = this.tree.children(parent);
        const cousins = (this.rows[row] ?? []).filter(
            box => !box.narrow && this.tree.parents[box.node] !== parent && (box.x - x) * step > 0,
        );
        return siblings[siblings.indexOf(node) + step] ?? cousins.at(step > 0 ? 0 : -1)?.node ?? node;
    }
}
