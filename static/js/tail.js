// The live tail of a Pub/Sub channel, newest first. It ends with the page, and reconnects after an outage.
(() => {
  const [list, status] = [document.getElementById("tail"), document.getElementById("tail-status")];
  const MOST_ROWS = 500;
  const RETRY = 2000;
  let source, listening;

  const element = (name, textContent, className = "") => Object.assign(document.createElement(name), { textContent, className });

  function addRow(...content) {
    const row = element("li", "");
    row.append(...content);
    list.prepend(row);
    list.children[MOST_ROWS]?.remove();
  }

  function addMessage({ preview, text, cut, channel }) {
    const [details, summary, body] = [element("details", ""), element("summary", ""), element("pre", text + (cut ? "…" : ""), "body")];
    summary.append(element("span", new Date().toLocaleTimeString()), ...(channel ? [element("span", channel, "channel")] : []), element("code", preview || "(empty)"));
    body.tabIndex = 0;
    details.append(summary, body);
    addRow(details);
  }

  function end(text) {
    source.close();
    status.textContent = text;
  }

  function reconnect(cause) {
    end(`${cause} Trying again.`);
    if (listening) addRow(element("p", `The connection was lost at ${new Date().toLocaleTimeString()}. What was published until it came back is missing.`, "muted"));
    listening = false;
    setTimeout(connect, RETRY);
  }

  function connect() {
    source = new EventSource(list.dataset.url);
    source.addEventListener("listening", () => ([listening, status.textContent] = [true, "Listening."]));
    source.addEventListener("end", ({ data }) => end(JSON.parse(data)));
    source.addEventListener("interrupted", ({ data }) => reconnect(JSON.parse(data)));
    source.onerror = () => reconnect("The connection to qdeck was lost.");
    source.onmessage = ({ data }) => addMessage(JSON.parse(data));
  }

  addEventListener("pagehide", () => end("Stopped."));
  connect();
})();
