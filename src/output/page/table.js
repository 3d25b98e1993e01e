// Sorting, filtering and lengthening a table. Rows are kept as their markup, in which the writer
// has escaped all text, and only those on show become elements.

function tableWire(card) {
    const body = card.querySelector("tbody"),
        heads = all("th", card);
    const count = card.querySelector(".count"),
        firstLength = body.rows.length;
    let rows = null,
        length = firstLength,
        wanted = "";

    const textOf = (markup) =>
        markup
            .replace(/<[^>]*>/g, "")
            .toLowerCase()
            .replace(/&quot;/g, '"')
            .replace(/&#39;/g, "'")
            .replace(/&lt;/g, "<")
            .replace(/&gt;/g, ">")
            .replace(/&amp;/g, "&");

    function rowsRead() {
        const hidden = card.querySelector("script")?.textContent.split("\n") ?? [];
        rows ??= [...all("tr", body).map((row) => row.outerHTML), ...hidden].map((markup) => ({
            markup,
        }));
    }

    function show() {
        const matching = !wanted
            ? rows
            : rows.filter((row) => (row.text ??= textOf(row.markup)).includes(wanted));
        body.innerHTML = matching
            .slice(0, length)
            .map((row) => row.markup)
            .join("");
        if (count) {
            count.firstChild.data = `${body.rows.length} of ${matching.length} rows`;
            count.lastChild.hidden = length >= matching.length;
        }
    }

    function sort(head, column) {
        const isText = head.className === "text",
            before = head.getAttribute("aria-sort");
        const rising = before ? before === "descending" : isText;
        heads.forEach((other) => other.removeAttribute("aria-sort"));
        head.setAttribute("aria-sort", rising ? "ascending" : "descending");
        const unknown = rising ? Infinity : -Infinity;
        for (const row of rows) {
            const cell = row.markup.split("<td", column + 2)[column + 1];
            const number = parseFloat(cell.replace(/^ data-v="?/, ""));
            row.key = isText ? textOf("<" + cell) : isNaN(number) ? unknown : number;
        }
        rows.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (rising ? 1 : -1));
    }

    const action = (change) => (event) => {
        if (!rows) rowsRead();
        change(event);
        show();
    };
    heads.forEach((head, column) => (head.firstChild.onclick = action(() => sort(head, column))));
    if (!count) return;
    control(
        count,
        "Show more",
        action(() => (length += Math.min(3 * length, 1000))),
    );
    element(toolsOf(card), "input", {
        type: "search",
        className: "control",
        placeholder: "Filter",
        ariaLabel: "Filter the rows",
        oninput: action(({ target }) => (wanted = target.value.toLowerCase())),
    });
}

all(".sortable").forEach(tableWire);
