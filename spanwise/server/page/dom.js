// Text enters the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

// `name` is such as "li" or "span.hint". Children that are false or empty are left out.
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

// `replaceChildren(...children)` overflows the stack on a very long list.
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) element.append(child);
}

export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}
