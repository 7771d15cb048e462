// Sorts, filters and pages the tables. Their rows stay lines of markup, as html_table.c wrote and
// escaped them, and only those on show become elements.

const PAGE_ROWS = 500, MORE_PARTS = 200, FEWEST_TO_FILTER = 8;
const collator = new Intl.Collator("en", {numeric: true});

// Filters ignore case and separators, so that 1000 finds 1,000.
const fold = text => text.toLowerCase().replace(/(\d),/g, "$1");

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

// The keyboard's focus stays on the button of the same name, or else goes to `fallback`.
function fillPager(pager, items, fallback) {
    const focused = pager.contains(document.activeElement) && document.activeElement.textContent;
    pager.replaceChildren(...items);
    if (focused)
        ([...pager.children].find(each => each.textContent === focused) ?? fallback)
            .focus({preventScroll: true});
}

class Table {
    // The rows are unpacked only when they are needed, so that a large page opens quickly. Until
    // then the table has the first rows that are in the element, if there are any.
    constructor(element) {
        this.element = element;
        this.count = Number(element.dataset.count);
        this.size = Number(element.dataset.first);
        this.start = 0;
        this.words = [];
        this.column = -1;
        if (element.firstChild) {
            this.adopt(element.firstChild);
            addLinks(this.body);
            this.drawPager(this.size, this.count);
        }
    }

    async load() {
        if (this.rows)
            return;
        const [headings, ...lines] = await linesOf(this.element.dataset.rows);
        this.headings = headings;
        this.rows = [];
        let caption = "";
        for (const line of lines) {
            if (line.startsWith("<tr class=caption>"))
                caption = line;
            else
                this.rows.push({line, caption, aside: line.startsWith("<tr class=aside>")});
        }
        this.sorted = this.shown = this.rows;
    }

    adopt(scroller) {
        this.scroller = scroller;
        scroller.tabIndex = 0;
        this.body = scroller.querySelector("tbody");
        this.heads = [...scroller.querySelectorAll("th")];
        this.heads.forEach((head, column) => {
            head.replaceChildren(make("button", {}, head.textContent));
            // A click beside the text counts too, and Safari does not focus a button by itself.
            head.onclick = () => {
                head.firstChild.focus({preventScroll: true});
                act(() => this.sort(column));
            };
        });
        this.heat = this.heads.findIndex(head => "heat" in head.dataset);
        this.pager = make("div", {className: "pager"});
        this.element.replaceChildren(scroller, this.pager);
    }

    // Texts ascend first and numbers descend; a third click brings back the first order.
    async sort(column) {
        await this.load();
        const first = this.heads[column].className === "t" ? 1 : -1;
        this.sign = column !== this.column ? first : this.sign === first ? -first : 0;
        this.column = this.sign ? column : -1;
        this.heads.forEach((head, k) =>
            head.ariaSort = k !== this.column ? null : this.sign > 0 ? "ascending" : "descending");
        // Rows for gaps and holes mean nothing once sorted, and are dropped. A total stays last.
        const total = this.rows.slice(-1).filter(row => row.aside);
        this.sorted = !this.sign ? this.rows
            : sortRows(this.rows.filter(row => !row.aside), column, this.sign).concat(total);
        await this.filter(this.words);
        await this.draw();
    }

    async filter(words) {
        await this.load();
        this.words = words;
        this.start = 0;
        this.shown = !words.length ? this.sorted
            : this.sorted.filter(row => !row.aside && matches(row, words));
    }

    async draw() {
        await this.load();
        if (!this.body)
            this.adopt(fromMarkup(`<div class=scroll><table><thead>${this.headings}<tbody>`));
        const end = Math.min(this.start + this.size, this.shown.length);
        const page = this.shown.slice(this.start, end);
        // Pinned rows count something unknown, so the first page always shows them.
        const pinned = this.start ? []
            : this.shown.slice(end).filter(row => row.line.startsWith("<tr class=pinned>"));
        this.body.innerHTML = page.concat(pinned.slice(0, PAGE_ROWS)).map((row, i) =>
            (row.caption === page[i - 1]?.caption ? "" : row.caption) + row.line).join("");
        this.scroller.scrollTop = 0;
        addLinks(this.body);
        this.drawPager(end, this.shown.length);
    }

    drawPager(end, total) {
        const isWhole = end - this.start === total, items = [];
        const turn = start => () => {
            Object.assign(this, {start, size: PAGE_ROWS});
            return this.draw();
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
            items.push(button("Go to the hottest", async () => {
                await this.load();
                await this.goTo(sortRows(this.shown, this.heat, -1)[0]);
            }));
        fillPager(this.pager, items, this.scroller);
    }

    // Marks a row and scrolls to it. Returns its element.
    async goTo(row) {
        const index = this.shown.indexOf(row);
        this.size = PAGE_ROWS;
        this.start = index - index % PAGE_ROWS;
        await this.draw();
        const element = this.body.querySelectorAll("tr:not(.caption)")[index - this.start];
        element.classList.add("found");
        this.scroller.scrollTop = element.offsetTop - this.scroller.clientHeight / 3;
        this.scroller.scrollIntoView({block: "nearest"});
        return element;
    }

    // Goes to the row with this value under this heading. Returns its element, if there is one.
    async find(heading, value) {
        await this.draw();
        const column = this.heads.findIndex(head => head.textContent === heading);
        const row = this.shown.find(each => String(sortKey(each.line, column)) === String(value));
        return row && this.goTo(row);
    }
}

// A series has a table for each function, file or struct, and one filter for them all. A part gets
// its elements when it is first listed.
class Series {
    constructor(element, lines) {
        this.element = element;
        this.first = this.size = element.children.length;
        this.open = Number(element.dataset.open);
        this.words = [];
        this.parts = this.shown = lines.map((line, i) => {
            const tab = line.indexOf("\t");
            return {title: decode(line.slice(0, tab)), markup: line.slice(tab + 1),
                    details: element.children[i]};
        });
        this.byTitle = new Map(this.parts.map(part => [part.title, part]));
        this.pager = make("div", {className: "pager"});
        element.after(this.pager);
    }

    build(part) {
        if (part.table)
            return part;
        const details = part.details ??= fromMarkup(part.markup);
        part.table = new Table(details.querySelector(".rows"));
        addLinks(details.firstChild);
        details.firstChild.onclick = event => {
            if (!details.open && !event.target.closest("a"))
                act(() => part.table.draw());
        };
        return part;
    }

    // A word in a part's title matches all the rows of that part.
    async filter(words) {
        this.words = words;
        this.size = this.first;
        this.shown = [];
        for (const part of this.parts) {
            part.text ??= fold(part.title);
            const rest = words.filter(word => !part.text.includes(word));
            if (rest.length || part.table?.words.length)
                await this.build(part).table.filter(rest);
            if (!rest.length || part.table.shown.length)
                this.shown.push(part);
            if (part.details)
                part.details.open = false;
        }
        this.shown.slice(0, this.open).forEach(part => this.build(part).details.open = true);
    }

    async draw() {
        for (const {details, table} of this.list())
            if (details.open)
                await table.draw();
    }

    // Returns the parts that are now listed.
    list() {
        const listed = this.shown.slice(0, this.size).map(part => this.build(part));
        const total = this.shown.length, matching = this.words.length ? " that match" : "";
        this.element.replaceChildren(...listed.map(part => part.details));
        const more = button("Show more", () => {
            this.size += MORE_PARTS;
            this.list();
        });
        fillPager(this.pager, this.size < total
                      ? [`First ${count(this.size)} of ${count(total)}${matching}`, more]
                      : [total ? "" : "Nothing matches"],
                  listed.at(-1)?.details.firstChild);
        return listed;
    }

    // Opens a part, even if it is filtered out or not yet listed, and returns it.
    async reveal(title) {
        if (this.words.length) {
            this.input.value = "";
            await this.filter([]);
            await this.draw();
        }
        const part = this.build(this.byTitle.get(title));
        if (!part.details.isConnected)
            this.element.append(part.details);
        part.details.open = true;
        return part;
    }
}

let sources; // This is the Series of the source files, if the page has one.

// Returns the URL that a cell links to, if any. A finding names a line after "via", and a table by
// the option that shows it.
function urlFor(cell, text) {
    const {f, at} = cell.dataset;
    if (functions[f])
        return urlOf(at ? {...functions[f].place, at} : functions[f].place);
    const [, source, line] = /^ *(?:via )?(.+):(\d+)$/.exec(text) ?? [];
    if (sources?.byTitle.has(source))
        return urlOf({source, line});
    const [, id] = cell.className === "t" && /^--(?:table )?(\w+)$/.exec(text) || [];
    return id && document.getElementById(id) && `#${id}`;
}

// Links each function to its view, and each FILE:LINE to its source. A caption starts with one.
function addLinks(root) {
    for (const cell of root.querySelectorAll("[data-f], td.c, td.t, td[colspan]")) {
        const pattern = cell.hasAttribute("colspan") ? /^()(.*?)($|  .*)/s : /^( *)(.*)()/s;
        const [, indent, text, rest] = pattern.exec(cell.textContent.trimEnd());
        const href = urlFor(cell, cell.title || text);
        // The indentation of a tree has an element of its own, so that a narrow window can shrink it.
        if (href || (indent && "name" in cell.dataset))
            cell.replaceChildren(indent && make("span", {className: "indent"}, indent),
                                 href ? make("a", {href}, text) : text, rest);
    }
}

function addFilter(section, view) {
    const input = view.input = make("input", {type: "search", placeholder: "Filter"});
    input.ariaLabel = `Filter ${section.querySelector("h2").textContent}`;
    input.oninput = () => act(async () => {
        const words = fold(input.value).split(/\s+/).filter(Boolean);
        // Keys that are typed during a long search leave only the last text to search for.
        if (words.join(" ") === view.words.join(" "))
            return;
        await view.filter(words);
        await view.draw();
    });
    section.firstElementChild.append(input);
}

// Brings the tables under `root` to life. Returns a map from each section to its Table or Series.
async function startTables(root) {
    const views = new Map();
    // The source files have to be known before any links are made.
    for (const element of root.querySelectorAll(".series")) {
        const series = new Series(element, await linesOf(element.dataset.parts));
        views.set(element.parentNode, series);
        if (element.parentNode.id === "source")
            sources = series;
    }
    views.forEach(series => series.list());
    for (const element of root.querySelectorAll("section > .rows")) {
        const table = new Table(element);
        views.set(element.parentNode, table);
        if (!table.body)
            await table.draw();
    }
    for (const [section, view] of views)
        if (view.parts || view.count >= FEWEST_TO_FILTER)
            addFilter(section, view);
    return views;
}
