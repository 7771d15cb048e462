// The first of the page's scripts, which html.c joins into one. It unpacks the fragments that
// html_data.c wrote, and has what the other scripts share.
"use strict";

const ENTITIES = {"&quot;": '"', "&amp;": "&", "&#39;": "'", "&lt;": "<", "&gt;": ">"};

const count = number => number.toLocaleString("en");
const decode = text => text.includes("&") ? text.replace(/&[^;]+;/g, name => ENTITIES[name]) : text;
const nameIn = element => element.title || element.textContent; // An elided name is whole in title.

function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}

// The markup must come from a fragment, in which all of the profile's text is escaped.
const fromMarkup = markup => make("div", {innerHTML: markup}).firstChild;

let actions = Promise.resolve();

// Runs the reader's actions one after another, because each may have to wait for a fragment.
function act(action) {
    const last = actions = actions.then(action).catch(reportError).then(() => {
        if (actions === last)
            document.body.ariaBusy = null;
    });
    document.body.ariaBusy = true;
    return last;
}

// A button that cannot be used keeps the keyboard's focus, which the attribute `disabled` would end.
const button = (text, action, isDisabled = false) =>
    make("button", {onclick: () => isDisabled || act(action), ariaDisabled: isDisabled}, text);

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

const chunks = [...document.querySelectorAll("script[data-first]")].map(element =>
    ({element, first: Number(element.dataset.first)}));

async function fragment(number) {
    const chunk = chunks.findLast(each => each.first <= number);
    chunk.fragments ??= (await unpack(chunk.element.textContent)).split("\f");
    return chunk.fragments[number - chunk.first];
}

const linesOf = async number => (await fragment(number)).split("\n").slice(0, -1);

// Each function that has a view is here at its number, with its name, its view's fragment, and the
// parameters of its URL. Functions that share a name are told apart by `n`.
const functions = [];

async function readFunctions(number) {
    const uses = new Map();
    (await linesOf(number)).forEach((line, index) => {
        if (!line)
            return;
        const [view, name] = decode(line).split("\t"), n = (uses.get(name) ?? 0) + 1;
        uses.set(name, n);
        functions[index] = {name, view, place: n > 1 ? {function: name, n} : {function: name}};
    });
}

const urlOf = place => `#${new URLSearchParams(place)}`;
