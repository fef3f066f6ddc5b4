// Runs before a page's own scripts. It reads the page as it is shown, with its shadow roots.
(() => {
  // A page may give these names to things of its own.
  const { HTMLSlotElement, Set, ShadowRoot, Text, XMLSerializer } = window;
  // A form's fields hide its properties of the same name.
  const getChildren = Object.getOwnPropertyDescriptor(Node.prototype, "childNodes").get;
  const childrenOf = (node) => [...getChildren.call(node)];
  const roots = new WeakMap();
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.set(this, root);
    return root;
  };
  const rootOf = (node) => (node.shadowRoot instanceof ShadowRoot ? node.shadowRoot : roots.get(node));
  const isStyle = (node) => node.localName === "style" || node.localName === "link";

  function* elementsIn(parent) {
    for (const element of parent.querySelectorAll("*")) {
      yield element;
      if (rootOf(element)) yield* elementsIn(rootOf(element));
    }
  }

  // A root without content only decorates its host's children, which then stay where they are.
  function hasContent(node) {
    if (node instanceof Text) return node.data.trim() !== "";
    if (isStyle(node)) return false;
    if (node.localName === "a" || node.localName === "img") return true;
    return childrenOf(node).some(hasContent) || Boolean(rootOf(node) && hasContent(rootOf(node)));
  }

  // A copy in which hosts with these names hold their roots, and slots give way to what fills them.
  function flatCopy(names) {
    const inert = document.implementation.createHTMLDocument();
    const seen = new Set();
    function fill(copy, nodes, isInRoot = false) {
      for (const node of nodes) {
        if (isInRoot && isStyle(node)) continue;
        if (isInRoot && node instanceof HTMLSlotElement) {
          const assigned = node.assignedNodes();
          fill(copy, assigned.length ? assigned : node.childNodes, true);
          continue;
        }
        seen.add(node);
        const isWhole = node.localName === "template";
        const child = copy.appendChild(inert.importNode(node, isWhole));
        const root = names.has(node.localName) && rootOf(node);
        if (root) {
          fill(child, root.childNodes, true);
          // A script that no slot has taken may still hold data.
          fill(child, [...node.querySelectorAll(":scope > script")].filter((s) => !seen.has(s)));
        } else if (node.localName === "noscript") {
          // The copy would escape its markup, which is plain text where scripts run.
          try {
            child.innerHTML = node.textContent;
          } catch {
            // The page demands Trusted Types.
          }
        } else if (!isWhole) {
          fill(child, childrenOf(node), isInRoot);
        }
      }
    }
    inert.documentElement.remove();
    fill(inert, [document.documentElement]);
    return inert;
  }

  function shown(elements) {
    const hosts = elements.filter((element) => rootOf(element) && hasContent(rootOf(element)));
    return hosts.length ? flatCopy(new Set(hosts.map((host) => host.localName))) : document;
  }

  window.__sentinel = {
    look(css) {
      const elements = [...elementsIn(document)];
      const matches = () => document.querySelector(css) || shown(elements).querySelector(css);
      return [document.readyState === "complete" && Boolean(!css || matches()), elements.length];
    },
    serialize(most) {
      const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
      const html = doctype + shown([...elementsIn(document)]).documentElement.outerHTML;
      return html.length > most ? null : html;
    },
  };
})();
