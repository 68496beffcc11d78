// Strings become text nodes, never markup, so a name from a capture cannot act on the page.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

export function swatch(colour) {
  const node = element("i", "swatch");
  node.style.background = colour;
  return node;
}

/** A list of [label, value] pairs. */
export function factList(pairs) {
  return element("dl", "", ...pairs.flatMap(([label, value]) => [element("dt", "", label), element("dd", "", value)]));
}

/** Where the clipboard is denied, as in a notebook's frame, the command is left selected. */
export function commandToCopy(command) {
  const code = element(
    "code",
    "",
    ...command.split(/( )/).map((word) => (word.trim() ? element("span", "", word) : word)),
  );
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard?.writeText(command).then(
      () => target.replaceChildren("Copied"),
      () => {},
    );
  };
  return element("div", "command", code, button("control", copy, "Copy"));
}
