// Sorts, filters and pages the tables. Their rows stay lines of markup, as html_table.c wrote and
// escaped them, and only those on show become elements.
"use strict";

const PAGE_ROWS = 500, MORE_PARTS = 200, FEWEST_TO_FILTER = 8;
const ENTITIES = {"&quot;": '"', "&amp;": "&", "&#39;": "'", "&lt;": "<", "&gt;": ">"};
const collator = new Intl.Collator("en", {numeric: true});

const count = number => number.toLocaleString("en");
const decode = text => text.includes("&") ? text.replace(/&[^;]+;/g, name => ENTITIES[name]) : text;
const nameIn = element => element.title || element.textContent; // An elided name is whole in title.
// Filters ignore case and separators, so that 1000 finds 1,000.
const fold = text => text.toLowerCase().replace(/(\d),/g, "$1");

function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}

const button = (text, onclick, disabled = false) => make("button", {onclick, disabled}, text);

// Returns what a cell sorts by, or null if it is empty. A count is a BigInt if a double would round
// it; the operator < compares the two kinds.
function sortKey(line, column) {
    const cell = line.split("<td", column + 2)[column + 1], end = cell.indexOf(">");
    const given = /^[^"]*?(?:data-v="?|--v:|(title="))/.exec(cell.slice(0, end));
    const rest = given && cell.slice(given[0].length, end);
    const text = !given ? cell.slice(end + 1) : rest.split(given[1] ? '"' : /[" ]/)[0];
    if (!/^(-?\d[\d,]*(\.\d+)?(e[-+]\d+)?|0x[\da-f]+)$/.test(text))
        return text ? decode(text) : null;
    const digits = text.replaceAll(",", ""), number = Number(digits);
    return Number.isSafeInteger(number) || !/^(-?\d+|0x.*)$/.test(digits) ? number : BigInt(digits);
}

// Whichever the direction, numbers come first, then texts, then empty cells.
function sortRows(rows, column, sign) {
    const numbers = [], texts = [], empty = [];
    for (const row of rows) {
        row.key = sortKey(row.line, column);
        (row.key === null ? empty : typeof row.key === "string" ? texts : numbers).push(row);
    }
    numbers.sort((a, b) => a.key < b.key ? -sign : a.key > b.key ? sign : 0);
    texts.sort((a, b) => sign * collator.compare(a.key, b.key));
    return numbers.concat(texts, empty);
}

const searchText = line => fold(decode(line.replace(/<[^>"]*title="([^"]*)">|<[^>]*>/g, "\t$1\t")));

function matches(row, words) {
    row.text ??= searchText(row.caption + row.line);
    return words.every(word => row.text.includes(word));
}

class Table {
    constructor(element) {
        this.element = element;
        this.size = Number(element.dataset.first);
        this.start = 0;
        this.words = [];
        this.column = -1;
    }

    // Parsing waits until the rows are first needed, so that a large page opens quickly.
    parse() {
        if (this.rows)
            return;
        const lines = this.element.data.split("\n");
        this.headings = lines[0];
        this.rows = [];
        let caption = "";
        for (const line of lines.slice(1)) {
            if (line.startsWith("<tr class=caption>"))
                caption = line;
            else
                this.rows.push({line, caption, aside: line.startsWith("<tr class=aside>")});
        }
        this.sorted = this.shown = this.rows;
    }

    build() {
        this.scroller = make("div", {className: "scroll", tabIndex: 0});
        this.scroller.innerHTML = `<table><thead>${this.headings}<tbody></table>`;
        this.body = this.scroller.querySelector("tbody");
        this.heads = [...this.scroller.querySelectorAll("th")];
        this.heads.forEach((head, column) =>
            head.replaceChildren(button(head.textContent, () => this.sort(column))));
        this.heat = this.heads.findIndex(head => "heat" in head.dataset);
        this.pager = make("div", {className: "pager"});
        this.element.replaceChildren(this.scroller, this.pager);
    }

    // Texts ascend first and numbers descend; a third click brings back the first order.
    sort(column) {
        const first = this.heads[column].className === "t" ? 1 : -1;
        this.sign = column !== this.column ? first : this.sign === first ? -first : 0;
        this.column = this.sign ? column : -1;
        this.heads.forEach((head, k) =>
            head.ariaSort = k !== this.column ? null : this.sign > 0 ? "ascending" : "descending");
        // Rows for gaps and holes mean nothing once sorted, and are dropped. A total stays last.
        const total = this.rows.slice(-1).filter(row => row.aside);
        this.sorted = !this.sign ? this.rows
            : sortRows(this.rows.filter(row => !row.aside), column, this.sign).concat(total);
        this.filter(this.words);
        this.draw();
    }

    filter(words) {
        this.parse();
        this.words = words;
        this.start = 0;
        this.shown = !words.length ? this.sorted
            : this.sorted.filter(row => !row.aside && matches(row, words));
    }

    draw() {
        this.parse();
        if (!this.body)
            this.build();
        const end = Math.min(this.start + this.size, this.shown.length);
        const page = this.shown.slice(this.start, end);
        // Pinned rows count something unknown, so the first page always shows them.
        const pinned = this.start ? []
            : this.shown.slice(end).filter(row => row.line.startsWith("<tr class=pinned>"));
        this.body.innerHTML = page.concat(pinned.slice(0, PAGE_ROWS)).map((row, i) =>
            (row.caption === page[i - 1]?.caption ? "" : row.caption) + row.line).join("");
        this.scroller.scrollTop = 0;
        addLinks(this);
        this.drawPager(end);
    }

    drawPager(end) {
        const total = this.shown.length, isWhole = end - this.start === total, items = [];
        const turn = (start, size = PAGE_ROWS) => () => {
            Object.assign(this, {start, size});
            this.draw();
        };
        const last = total - 1 - (total - 1) % PAGE_ROWS;
        if (!isWhole)
            items.push(`Rows ${count(this.start + 1)} to ${count(end)} of ${count(total)}` +
                       (this.words.length ? " that match" : ""));
        else if (this.words.length)
            items.push(`Matching rows: ${count(total)}`);
        if (!isWhole && this.size < PAGE_ROWS)
            items.push(button(last ? "Show more" : "Show all", turn(0)));
        else if (!isWhole)
            items.push(button("First", turn(0), !this.start),
                       button("Previous", turn(this.start - PAGE_ROWS), !this.start),
                       button("Next", turn(this.start + PAGE_ROWS), end === total),
                       button("Last", turn(last), end === total));
        if (this.heat >= 0 && total > 25)
            items.push(button("Go to the hottest", () =>
                this.goTo(sortRows(this.shown, this.heat, -1)[0])));
        this.pager.replaceChildren(...items);
    }

    goTo(row) {
        const index = this.shown.indexOf(row);
        this.size = PAGE_ROWS;
        this.start = index - index % PAGE_ROWS;
        this.draw();
        const element = this.body.querySelectorAll("tr:not(.caption)")[index - this.start];
        element.classList.add("found");
        this.scroller.scrollTop = element.offsetTop - this.scroller.clientHeight / 3;
        this.scroller.scrollIntoView({block: "nearest"});
    }
}

// A series has a table for each function, file or struct, and one filter for them all.
class Series {
    constructor(element) {
        this.first = Number(element.dataset.first);
        this.open = Number(element.dataset.open);
        this.parts = [...element.children].map(details => ({
            details,
            title: nameIn(details.querySelector("code")),
            table: new Table(details.querySelector(".rows")),
        }));
        this.shown = this.parts;
        this.listed = this.parts.slice(0, this.first);
        this.size = this.first;
        this.pager = make("div", {className: "pager"});
        element.after(this.pager);
        for (const {details, table} of this.parts)
            details.firstChild.onclick = () => { details.open || table.draw(); };
    }

    // A word in a part's title matches all the rows of that part.
    filter(words) {
        this.words = words;
        this.size = this.first;
        this.shown = this.parts.filter(part => {
            part.text ??= fold(part.title);
            part.table.filter(words.filter(word => !part.text.includes(word)));
            return part.table.shown.length;
        });
        this.listed.forEach(part => part.details.open = false);
        this.shown.slice(0, this.open).forEach(part => part.details.open = true);
    }

    draw() {
        this.list();
        this.listed.filter(part => part.details.open).forEach(part => part.table.draw());
    }

    list() {
        this.listed.forEach(part => part.details.hidden = true);
        this.listed = this.shown.slice(0, this.size);
        this.listed.forEach(part => part.details.hidden = false);
        const total = this.shown.length, matching = this.words?.length ? " that match" : "";
        this.pager.replaceChildren(total ? "" : "Nothing matches");
        if (this.size < total)
            this.pager.replaceChildren(`First ${count(this.size)} of ${count(total)}${matching}`,
                button("Show more", () => {
                    this.size += MORE_PARTS;
                    this.list();
                }));
    }

    find(title) {
        this.byTitle ??= new Map(this.parts.map(part => [part.title, part]));
        return this.byTitle.get(title);
    }

    reveal(part, line) {
        if (this.input?.value) {
            this.input.value = "";
            this.input.oninput();
        }
        const {details, table} = part;
        if (details.hidden)
            this.listed.push(part);
        details.hidden = false;
        details.open = true;
        table.draw();
        details.scrollIntoView();
        const column = table.heads.findIndex(head => head.textContent === "Line");
        const row = line && table.shown.find(row => sortKey(row.line, column) === line);
        if (row)
            table.goTo(row);
    }
}

const views = new Map(); // This maps a section's id to its Table or Series.

// Links each function to its disassembly, and each FILE:LINE to its source.
function addLinks(table) {
    table.heads.forEach((head, column) => {
        const id = {Function: "annotate", Line: "source", Site: "source"}[head.textContent];
        const series = views.get(id);
        for (const row of series ? table.body.rows : []) {
            const cell = row.cells[column], text = nameIn(cell);
            const [, title, line] = id === "source" ? /^(.*):(\d+)$/.exec(text) ?? [] : [, text];
            const part = series.find(title);
            // The link is followed first, so that Back returns to the table.
            const onclick = () => { setTimeout(() => series.reveal(part, Number(line))); };
            if (part)
                cell.replaceChildren(make("a", {href: `#${id}`, onclick}, cell.textContent));
        }
    });
}

function addFilter(section, view) {
    const input = make("input", {type: "search", placeholder: "Filter"});
    input.ariaLabel = `Filter ${section.querySelector("h2").textContent}`;
    input.oninput = () => {
        view.filter(fold(input.value).split(/\s+/).filter(Boolean));
        view.draw();
    };
    section.firstElementChild.append(view.input = input);
}

// The contents fold away in a narrow window, and mark the section that is being read.
function followReader() {
    const sections = [...document.querySelectorAll("section")];
    const contents = document.querySelector("nav details"), narrow = matchMedia("(width < 60rem)");
    const links = [...contents.querySelectorAll("a")];
    narrow.onchange = contents.lastChild.onclick = () => { contents.open = !narrow.matches; };
    narrow.onchange();
    onscroll = () => {
        const current = sections.findLastIndex(each => each.getBoundingClientRect().top < 120);
        links.forEach((link, i) => link.ariaCurrent = i === current ? "location" : null);
    };
}

async function unpack(base64) {
    const binary = atob(base64), bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++)
        bytes[i] = binary.charCodeAt(i);
    const source = new ReadableStream({start: queue => { queue.enqueue(bytes); queue.close(); }});
    const reader = source.pipeThrough(new DecompressionStream("gzip"))
        .pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    for (let piece; !(piece = await reader.read()).done;)
        text += piece.value;
    return text;
}

async function start() {
    followReader();
    const data = (await unpack(document.getElementById("rows").textContent)).split("\n\n");
    document.querySelectorAll(".rows").forEach((element, i) => element.data = data[i]);
    for (const section of document.querySelectorAll("section")) {
        const series = section.querySelector(".series"), rows = section.querySelector(".rows");
        if (rows)
            views.set(section.id, series ? new Series(series) : new Table(rows));
    }
    for (const [id, view] of views) {
        view.draw();
        if (view.parts || view.rows.length >= FEWEST_TO_FILTER)
            addFilter(document.getElementById(id), view);
    }
    document.getElementById("unscripted").remove();
}

const ready = start();
