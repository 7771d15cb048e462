// Draws the flame graph, with the callers at the top. Only the frames that are wide enough to see
// become elements, so a tree of any size is quick to draw.

const NARROWEST_FRAME = 1 / 500;

// A function has the same colour wherever it appears.
function hueOf(name) {
    let hash = 0;
    for (const character of name)
        hash = (31 * hash + character.codePointAt(0)) % 9973;
    return 8 + hash % 44;
}

function percent(part, whole) {
    const share = Number(part) / Number(whole);
    if (part > 0 && share < 0.001)
        return "<0.1%";
    return part < whole && share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

class FlameGraph {
    // html_sections.c describes the lines.
    constructor(element, [heading, ...lines]) {
        this.measures = heading.split("\t");
        this.measure = 0;
        this.root = {name: "all", depth: 0, children: [], counts: this.measures.flatMap(() => [0n, 0n])};
        const frames = [];
        for (const line of lines) {
            const [name, number, above, calls, ...counts] = decode(line).split("\t");
            const parent = frames[above] ?? this.root;
            const frame = {name, function: functions[number], parent, depth: parent.depth + 1,
                           calls, counts, children: []};
            frames.push(frame);
            parent.children.push(frame);
        }
        for (const {counts} of this.root.children)
            this.measures.forEach((_, k) => this.root.counts[2 * k + 1] += BigInt(counts[2 * k + 1]));
        this.zoomed = this.current = this.root;
        this.build(element);
        this.draw();
        this.skipCommonCallers();
    }

    // A whole program's graph starts with many callers of nearly everything, which would fill the box.
    skipCommonCallers() {
        const isCommon = frame => 10n * this.inclusive(frame) > 9n * this.inclusive(this.root);
        this.select(this.levels.findLast(level => level.some(isCommon))?.find(isCommon) ?? this.root);
        const {offsetTop, offsetHeight} = this.current.element;
        this.canvas.parentNode.scrollTop = offsetTop - 3 * offsetHeight;
    }

    self = frame => BigInt(frame.counts[2 * this.measure]);
    inclusive = frame => BigInt(frame.counts[2 * this.measure + 1]);

    build(element) {
        const choice = make("select", {ariaLabel: "What the widths show"}, ...this.measures.map(
            (name, k) => make("option", {disabled: k && !this.root.counts[2 * k + 1]}, name)));
        choice.onchange = () => {
            this.measure = choice.selectedIndex;
            this.zoomed = this.current = this.inclusive(this.zoomed) ? this.zoomed : this.root;
            this.draw();
        };
        element.parentNode.firstChild.append(choice, button("Zoom out", () => {
            this.zoomed = this.current = this.root;
            this.draw();
        }));
        this.status = make("p", {className: "status", ariaLive: "polite"});
        this.canvas = make("div", {
            onclick: event => this.click(event),
            onkeydown: event => this.press(event),
            onmouseover: ({target}) => {
                if (target.frame)
                    target.title = `${this.nameOf(target.frame)}: ${this.describe(target.frame)}`;
            },
        });
        element.append(make("div", {className: "frames"}, this.canvas), this.status);
    }

    nameOf = frame => frame.function?.name ?? frame.name;

    describe(frame) {
        const all = this.inclusive(frame), calls = BigInt(frame.calls ?? 0);
        const cost = `${count(all)} ${this.measures[this.measure]}`;
        if (frame === this.root)
            return cost;
        return `${cost} (${percent(all, this.inclusive(this.root))}), ${count(this.self(frame))} ` +
               `in itself, ${count(calls)} ${calls === 1n ? "call" : "calls"}`;
    }

    place(frame, left, width) {
        const element = frame.element = make("a", {frame, tabIndex: -1}, frame.name);
        if (frame.function)
            element.href = urlOf(frame.function.place);
        else
            element.role = "button";
        element.className = frame.depth < this.zoomed.depth ? "caller" : width < 0.02 ? "thin" : "";
        element.style.cssText = `left:${100 * left}%;width:${100 * width}%;--depth:${frame.depth};` +
                                `--hue:${hueOf(frame.name)}`;
        (this.levels[frame.depth] ??= []).push(frame);
    }

    draw() {
        this.levels = []; // Each level has its frames from left to right.
        for (let frame = this.zoomed.parent; frame; frame = frame.parent)
            this.place(frame, 0, 1);
        const whole = Number(this.inclusive(this.zoomed)), pending = [[this.zoomed, 0, 1]];
        for (const [frame, left, width] of pending) {
            this.place(frame, left, width);
            const widths = frame.children.map(child => [child, Number(this.inclusive(child)) / whole]);
            let next = left;
            for (const [child, share] of widths.sort((a, b) => b[1] - a[1])) {
                if (share >= NARROWEST_FRAME)
                    pending.push([child, next, share]);
                next += share;
            }
        }
        // A graph that got shorter would scroll, and move the frame from under the pointer.
        const {scrollTop, clientHeight} = this.canvas.parentNode;
        this.canvas.style.minHeight = scrollTop ? `${scrollTop + clientHeight}px` : "";
        this.canvas.style.setProperty("--depth", this.levels.length);
        this.canvas.replaceChildren(...this.levels.flat().map(frame => frame.element));
        this.select(this.current);
    }

    // The Tab key stops only at the selected frame.
    select(frame) {
        this.current.element.tabIndex = -1;
        this.current = frame;
        frame.element.tabIndex = 0;
        const name = frame.function ? make("a", {href: frame.element.href}, frame.name) : frame.name;
        this.status.replaceChildren(make("code", {}, name), `: ${this.describe(frame)}`);
    }

    zoom(frame) {
        this.zoomed = this.current = frame;
        this.draw();
        frame.element.focus();
    }

    // A click on the frame that is zoomed into follows its link.
    click(event) {
        const {frame} = event.target;
        if (!frame || frame === this.zoomed || opensElsewhere(event))
            return;
        event.preventDefault();
        this.zoom(frame);
    }

    press(event) {
        const {frame} = event.target;
        if (!frame || opensElsewhere(event))
            return;
        const level = this.levels[frame.depth], at = level.indexOf(frame);
        const move = to => {
            this.select(to ?? frame);
            this.current.element.focus();
        };
        const action = {
            ArrowLeft: () => move(level[at - 1]),
            ArrowRight: () => move(level[at + 1]),
            ArrowUp: () => move(frame.parent),
            ArrowDown: () => move(this.levels[frame.depth + 1]?.find(each => each.parent === frame)),
            Enter: () => frame.element.click(),
            " ": () => this.zoom(frame),
            Escape: () => this.zoom(this.root),
        }[event.key];
        if (action) {
            event.preventDefault();
            action();
        }
    }
}
