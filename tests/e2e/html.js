// Appended to pages by html.bats. In an empty page, it opens each page that the URL lists as
// SCENARIO:FILE:WIDTH in a frame of that width, so that a browser has to start only once. In such a
// frame, it uses the page as a reader would. The result is a line for each thing seen.
"use strict";
(async () => {
    const seen = [];
    const all = (selector, root = document) => [...root.querySelectorAll(selector)];
    const one = selector => document.querySelector(selector);
    const see = (what, ...values) => seen.push(`${what}: ${values.flat().join(" | ")}`);
    const texts = selector => all(selector).map(element => element.textContent);
    const named = (selector, text) => all(selector).find(each => each.textContent.includes(text));
    const box = element => element.getBoundingClientRect();
    const isInSight = element => box(element).top >= 0 && box(element).bottom <= innerHeight;
    const focused = () => document.activeElement.textContent;
    const column = (within, heading) => {
        const index = all(`${within} th`).findIndex(head => head.textContent === heading);
        return all(`${within} tbody tr:not(.caption)`).map(row => row.cells[index].textContent);
    };
    const pager = id => all(`#${id} .pager`).at(-1).firstChild?.textContent ?? "";
    const part = "#annotate details[open]";

    // Each of these waits until the page has done what it was asked to.
    const click = element => {
        element.focus({preventScroll: true});
        element.click();
        return actions;
    };
    const press = (within, text) => click(all(`${within} button`).find(b => b.textContent === text));
    const type = (id, text) => {
        Object.assign(one(`#${id} input`), {value: text}).dispatchEvent(new Event("input"));
        return actions;
    };
    const key = name => {
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: name, bubbles: true}));
        return actions;
    };
    const travel = async change => {
        await new Promise(resolve => {
            addEventListener("popstate", resolve, {once: true});
            change();
        });
        await actions;
    };
    const back = () => travel(() => history.back()), forward = () => travel(() => history.forward());
    const visitUrl = hash => travel(() => location.hash = hash);

    async function names() {
        see("title", document.title);
        see("alarm", texts(".alarm"));
        see("notes", texts("#notes li").map(text => text.trim()));
        see("estimate", texts("#estimate h2"));
        see("layout", texts("#layout summary code"), column("#layout", "Member")[0]);
        see("labels", texts("svg text").map(text => text.trim().replaceAll("\u2060", "")));
        see("odd frame", texts(".frames a").filter(text => text.includes("script")));
        await type("functions", "\x3c/SCRIPT>");
        see("odd function", column("#functions", "Function"));
        await click(one("#functions td a"));
        see("odd view", texts(".view h1"), all("i, img, [onload]").length);
        await back();
        await type("source", "\x3c!--");
        see("odd line", texts("#source summary code"), column("#source", "Source"));
        await type("source", "");
        see("intruders", all("i, img, [onload]").length);
    }

    function notes() {
        const said = texts("#overview :is(.note p, .note li, section > .remark), svg text")
            .filter(text => text.length > 60);
        see("repeated notes", said.length - new Set(said).size);
        see("sections with notes", all("#notes p a").map(link => link.hash));
        see("caveat", named(".note p", "first-order").closest("section").id);
        see("type's remark", named(".remark", "in no member").parentNode.querySelector("code").textContent);
    }

    function charts() {
        const ids = all("[id]").map(element => element.id), uses = all("use");
        const isOwn = use => use.closest("svg").contains(one(use.href.baseVal));
        see("charts", all("figure svg").filter(svg => box(svg).height > 100 && svg.querySelector("path")).length);
        see("repeated ids", ids.length - new Set(ids).size);
        see("markers are their chart's own", uses.length > 0 && uses.every(isOwn));
        see("dead links", all("a[href]").filter(a => !a.hash.includes("=") && !one(a.hash)).length);
    }

    async function sorting() {
        await type("functions", "huge");
        for (const order of ["descending", "ascending"]) {
            await press("#functions", "Self");
            see(order, column("#functions", "Self"));
        }
        see("focus after sorting", focused());
        await type("functions", "9007199254740993");
        see("found by count", column("#functions", "Function"));
        await type("functions", "small_");
        await press("#functions", "Function");
        see("by name", column("#functions", "Function").slice(8, 11), pager("functions"));
        await press("#functions", "Show more");
        see("focus after more", document.activeElement.className);
        await press("#functions", "Last");
        see("last page", column("#functions", "Function").at(-1), pager("functions"), focused());
        see("opcodes", column("#opcodes", "Opcode").slice(-2));
        for (const order of ["most energy", "least energy"]) {
            await press("#models", "Energy");
            see(order, column("#models", "Model").map(name => name.slice(0, 8)));
        }
    }

    async function listings() {
        see("hot source", texts("#source details:first-child .h6 .c"));
        see("hot members", texts("#layout details:first-child .h6 td:first-child"));
        await type("annotate", "divsd");
        see("listing", texts(`${part} .caption`), column(part, "Count"));
        await type("annotate", "long_one");
        await press(part, "Go to the hottest");
        see("hottest", texts("#annotate .found td").slice(0, 2));
        await type("functions", "last>"); // in the part of its name that is elided
        await click(one("#functions td a"));
        see("followed", one(".view h1").title.slice(-15));
        await visitUrl(`${location.hash}&at=0x11900`);
        see("far instruction", texts(".view .found td")[1], isInSight(one(".view .found")));
    }

    async function tables() {
        see("notice of no script", all("#unscripted").length);
        see("sections", all("section").map(section => section.id));
        see("rows on show", all("tr").length < 1000);
        charts();
        notes();
        await names();
        await sorting();
        await listings();
    }

    const inView = name => `.view [data-part=${name}]`;
    const calls = name => column(inView(name), "Function")
        .map((text, i) => `${text} ${column(inView(name), "Calls")[i]}`);

    async function views() {
        const isUnlinked = cell => /^ *(top|often|leaf)$/.test(cell.textContent) && !cell.children.length;
        see("names without a link", all("td").filter(isUnlinked).length);
        see("finding", all("#findings tbody tr:first-child a").map(link => link.hash));
        one("#callers").scrollIntoView();
        const start = scrollY, link = named("#callers td a", "leaf");
        await click(link);
        see("view", location.hash, texts(".view h1, .view h2"), overview.hidden, scrollY);
        see("its callers", calls("callers"));
        see("its source", column(inView("source"), "Source").map(text => text.trim()));
        await click(named(`${inView("disassembly")} td a`, "jmp"));
        const [, address] = /at=(.*)/.exec(location.hash), row = one(".view .found");
        see("jump", row.cells[1].textContent === address, isInSight(row), document.activeElement === row);
        await back();
        await click(named(`${inView("callers")} a`, "often"));
        await click(named(`${inView("callers")} a`, "call_targets.c"));
        see("call site", texts(".view h1"), /call r/.test(one(".view .found").textContent));
        see("its callees", calls("callees").slice(0, 2));
        const position = () => [scrollY, one(`${inView("disassembly")} .scroll`).scrollTop]
            .map(Math.round).join();
        scrollBy(0, -25);
        const before = position();
        await click(named(`${inView("disassembly")} td a`, "1 to <seldom>"));
        await click(named(`${inView("disassembly")} td a`, "<leaf>"));
        see("targets", location.hash);
        await travel(() => history.go(-2));
        see("back in a view", texts(".view h1"), scrollY > 0, position() === before);
        await travel(() => history.go(-3));
        see("back in the overview", start > 0, scrollY === start, document.activeElement === link);
        await forward();
        see("forward", texts(".view h1"));
        await click(named(`${inView("disassembly")} .caption a`, "call_targets.c:7"));
        see("source line", location.hash, one("#source .found .c").textContent.trim(),
            isInSight(one("#source .found")));
        for (const hash of ["function=twin+[calls]", "function=twin+[calls]&n=2"]) {
            await visitUrl(hash);
            seen.push(`twin's caller: ${calls("callers")}`);
        }
        await visitUrl("function=%3Ci%3E");
        see("unknown function", texts(".view h1"), all("i").length);
        await click(named("nav a", "Flame graph"));
    }

    async function flame() {
        const frame = name => named(".frames a", name);
        const share = name => Math.round(100 * box(frame(name)).width / box(frame("all")).width);
        see("frames", texts(".frames a").filter(text => !text.startsWith("twin")));
        see("width of often", share("often"));
        await click(frame("seldom"));
        see("zoomed", texts(".frames a"), share("seldom"), location.hash);
        see("status", texts(".status"));
        await click(frame("seldom"));
        see("opened", location.hash);
        await back();
        const path = [focused()];
        for (const name of ["Escape", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft", "Enter",
                            "ArrowDown", "ArrowUp"]) {
            await key(name);
            path.push(focused());
        }
        see("keys", path, share("often"));
        await key("Enter");
        see("opened by key", location.hash);
    }

    async function navigation() {
        await views();
        await flame();
    }

    async function saved() {
        see("saved", all(".flame").length, texts("footer p").some(text => text.includes("no call tree")));
        await click(one("#functions td a"));
        see("saved view", texts(".view h2"), all(`${inView("disassembly")} td`).length > 0);
    }

    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
                              Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

    // Lists whatever is wrong with the layout.
    async function layout() {
        const faults = [], check = (what, isRight) => isRight || faults.push(what);
        const checkTables = root => {
            check("the page is too wide", document.documentElement.scrollWidth <= innerWidth);
            for (const scroller of all(`${root} .rows:not(.prose) .scroll`)) {
                scroller.scrollLeft = scroller.scrollWidth;
                const name = box(scroller.querySelector("td[data-name]")), room = box(scroller);
                check(`the names of ${scroller.closest("section").firstChild.textContent} are hidden`,
                      name.left >= room.left - 1 && name.right <= room.right + 1);
            }
        };
        const boxes = all("#summary dt, #summary dd").map(box);
        check("the summary overlaps", !boxes.some((a, i) => boxes.slice(0, i).some(b => overlap(a, b))));
        check("the summary's texts are squeezed",
              all("#summary .t").every(each => box(each).width > box(one("#summary dl")).width - 1));
        check("the contents cover the page", !overlap(box(one("nav")), box(one("h1"))));
        check("the flame graph is squeezed", box(one(".frames a")).width > innerWidth / 2);
        checkTables("#overview");
        await click(named("#functions td a", "script"));
        checkTables(".view");
        see(`faults at ${innerWidth}`, faults.length ? faults : "none");
    }

    async function openFrames() {
        for (const each of location.hash.slice(1).split(",")) {
            const [name, src, width] = each.split(":");
            const frame = Object.assign(document.createElement("iframe"), {name, src, width, height: 600});
            document.body.replaceChildren(frame);
            seen.push(...await new Promise(resolve => onmessage = event => resolve(event.data)));
        }
        const result = `\n${seen.map(encodeURIComponent).join("\n")}\n`;
        document.documentElement.textContent = result;
        // Chromium prints the document. Firefox has dump() for that, and has to be closed.
        if (window.dump) {
            dump(result);
            close();
        }
    }

    if (window === top)
        return openFrames();
    onerror = message => see("error", message);
    try {
        await ready;
        await {tables, navigation, saved, layout}[window.name]();
    } catch (error) {
        see("error", error.message, error.stack);
    }
    parent.postMessage(seen, "*");
})();
