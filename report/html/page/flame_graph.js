/* A flame graph with its controls: zoom, search, tooltip and keys. */

class FlameGraph {
    /**
     * @param {CallTree} tree
     * @param {FlameStyle} style
     * @param {{key: HTMLElement, controls?: HTMLElement, link?: (node: number) => string}} extras `link` gives the
     * address of a frame's function.
     */
    constructor(tree, style, {key, controls, link}) {
        this.tree = tree;
        this.style = style;
        this.link = link;
        this.zoom = ROOT;
        this.selected = ROOT;
        /** @type {Matches | null} */
        this.matches = null;
        this.layout = new FlameLayout(tree, ROOT, 0);
        this.painter = new FlameCanvas(tree, style);

        this.search = searchBox(
            'Search',
            matches => this.mark(matches),
            () => this.goToMatch(1),
        );
        this.extent = element('div', {}, this.painter.canvas);
        this.frame = element(
            'div',
            {
                class: 'flame',
                tabindex: 0,
                role: 'application',
                'aria-label': 'Flame graph. The arrow keys move between frames, and Enter zooms.',
            },
            this.extent,
        );
        this.status = element('div', {class: 'selection', 'aria-live': 'polite'});
        this.tooltip = element('div', {class: 'tooltip', role: 'tooltip', hidden: ''});
        this.element = element(
            'section',
            {id: 'flame-graph', 'aria-label': 'Flame graph'},
            element(
                'div',
                {class: 'toolbar'},
                element('h2', {}, 'Flame graph'),
                this.search.input,
                button('Reset', () => this.reset()),
                this.search.found,
                controls ?? null,
            ),
            key,
            this.frame,
            this.status,
            this.tooltip,
            keyHints([
                ['← ↑ ↓ →', 'move'],
                ['Enter', 'or click: zoom'],
                ['Backspace', 'zoom out'],
                ['Esc', 'reset'],
                ['/', 'search'],
                ['n N', 'next, previous match'],
                ...(link ? [['f', 'callers and callees']] : []),
            ]),
        );
        this.listen();
        this.describe();
    }

    listen() {
        const {frame, tree} = this,
            {canvas} = this.painter;
        onKeys(frame, {
            ArrowUp: () => this.select(tree.parents[this.selected]),
            ArrowDown: () => this.select(this.frameBelow()),
            ArrowLeft: () => this.select(this.layout.neighbour(this.selected, -1)),
            ArrowRight: () => this.select(this.layout.neighbour(this.selected, 1)),
            Home: () => this.select(this.zoom),
            End: () => this.select(this.hottestLeaf()),
            Enter: () => this.zoomTo(this.selected),
            Backspace: () => this.zoomTo(this.widerCaller()),
            Escape: () => this.reset(),
            n: () => this.goToMatch(1),
            N: () => this.goToMatch(-1),
            f: () => this.status.querySelector('a')?.click(),
        });
        frame.addEventListener('keydown', event => {
            if (event.defaultPrevented) frame.scrollIntoView({block: 'nearest'});
        });
        canvas.addEventListener('click', event => {
            const box = this.boxAt(event);
            if (box) this.zoomTo(box.node);
        });
        canvas.addEventListener('mousemove', event => this.hover(event));
        canvas.addEventListener('mouseleave', () => this.tooltip.toggleAttribute('hidden', true));
        for (const type of ['scroll', 'focus', 'blur']) frame.addEventListener(type, () => this.paint());
        matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.paint());
        new ResizeObserver(() => this.arrange()).observe(frame);
    }

    arrange() {
        if (!this.frame.clientWidth) return;
        this.layout = new FlameLayout(this.tree, this.zoom, this.frame.clientWidth);
        this.makeRoom(this.layout.rows.length);
        this.paint();
    }

    /** @param {number} rows */
    makeRoom(rows) {
        this.extent.style.height = `${rows * FLAME_ROW}px`;
        /* It never shrinks, or a zoom would move the page under the pointer. */
        this.frame.style.height = `${Math.max(rows * FLAME_ROW, this.frame.clientHeight)}px`;
    }

    paint() {
        const showsSelection = this.selected !== ROOT || document.activeElement === this.frame;
        this.tooltip.hidden = true;
        this.painter.paint(this.frame, this.layout, {
            zoom: this.zoom,
            selected: showsSelection ? this.selected : null,
            matches: this.matches,
        });
    }

    describe() {
        const node = this.selected;
        fill(this.status, {}, [
            element('code', {}, this.tree.name(node)),
            element('span', {}, this.style.facts(node).join(' · ')),
            node !== ROOT && !!this.link && element('a', {href: this.link(node)}, 'Callers and callees'),
        ]);
    }

    /** @param {number} node Above or under the zoomed one. */
    select(node) {
        const {frame} = this,
            {row} = this.layout.place(node),
            CONTEXT = 2;
        this.selected = node;
        this.makeRoom(Math.max(row + 1, this.layout.rows.length));
        frame.scrollTop = Math.min(
            Math.max(frame.scrollTop, (row + 1 + CONTEXT) * FLAME_ROW - frame.clientHeight),
            (row - CONTEXT) * FLAME_ROW,
        );
        this.describe();
        this.paint();
    }

    /** @param {number} node */
    zoomTo(node) {
        this.zoom = this.selected = node;
        this.arrange();
        const top = this.layout.zoomRow * FLAME_ROW;
        if (top > this.frame.scrollTop + this.frame.clientHeight / 2) this.frame.scrollTop = top;
        this.select(node);
    }

    reset() {
        this.zoomTo(ROOT);
        this.search.set('');
    }

    /** @param {Float64Array} widths */
    setWidths(widths) {
        this.tree.setWidths(widths);
        this.zoomTo(this.tree.path(this.zoom).findLast(node => widths[node] > 0) ?? ROOT);
        this.search.update();
    }

    frameBelow() {
        const {row} = this.layout.place(this.selected);
        return row < this.layout.zoomRow
            ? this.layout.rows[row + 1][0].node
            : (this.tree.children(this.selected)[0] ?? this.selected);
    }

    hottestLeaf() {
        let node = this.zoom;
        while (this.tree.children(node).length > 0) node = this.tree.children(node)[0];
        return node;
    }

    widerCaller() {
        const {widths} = this.tree;
        return this.tree.path(this.zoom).findLast(node => widths[node] > widths[this.zoom]) ?? ROOT;
    }

    /** @param {((name: string) => boolean) | null} matches */
    mark(matches) {
        this.matches = matches && this.tree.search(matches);
        this.paint();
        if (!this.matches) return '';
        const {outermost} = this.matches;
        const totals = this.tree.totals.map(side => outermost.reduce((sum, node) => sum + side[node], 0));
        return outermost.length
            ? `Matched: ${this.style.share(totals)}, in ${plural(outermost.length, 'place')}`
            : 'No match';
    }

    /**
     * Goes through the matches from the widest, and zooms to where each can be read.
     * @param {1 | -1} step
     */
    goToMatch(step) {
        const {tree} = this,
            LEAST_SHARE = 0.05;
        const places = this.matches?.outermost.filter(node => tree.widths[node] > 0) ?? [];
        if (places.length === 0) return;
        const at = places.indexOf(this.selected),
            node = places[at < 0 ? 0 : (at + step + places.length) % places.length];
        this.zoomTo(tree.path(node).find(caller => tree.widths[node] >= LEAST_SHARE * tree.widths[caller]) ?? node);
        this.select(node);
        this.frame.focus();
    }

    /** @param {string} name Marks that function alone. */
    markFunction(name) {
        this.zoomTo(ROOT);
        this.search.set(exactQuery(name));
    }

    /** @param {MouseEvent} event */
    boxAt(event) {
        return this.layout.boxAt(Math.floor((event.offsetY + this.frame.scrollTop) / FLAME_ROW), event.offsetX);
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const {tooltip, tree} = this,
            box = this.boxAt(event),
            GAP = 14,
            LONGEST_NAME = 600;
        tooltip.hidden = !box;
        this.painter.canvas.style.cursor = box ? 'pointer' : '';
        if (!box) return;
        const {narrow, node} = box;
        const name = narrow ? `${plural(narrow.length, 'narrow frame')} under ${tree.name(node)}` : tree.name(node);
        const facts = narrow
            ? [this.style.share(tree.totals.map(side => narrow.reduce((sum, at) => sum + side[at], 0)))]
            : this.style.facts(node);
        fill(tooltip, {}, [
            element('code', {}, this.style.shortNames.fit(name, LONGEST_NAME)),
            ...facts.map(fact => element('div', {}, fact)),
        ]);
        const {clientWidth, clientHeight} = document.documentElement,
            below = event.clientY + GAP;
        tooltip.style.left = `${Math.max(Math.min(event.clientX + GAP, clientWidth - tooltip.offsetWidth - GAP), 0)}px`;
        const above = event.clientY - GAP - tooltip.offsetHeight;
        tooltip.style.top = `${below + tooltip.offsetHeight > clientHeight ? above : below}px`;
    }
}
