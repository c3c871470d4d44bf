// The live tail of a Pub/Sub channel, newest first. It ends with the page.
(() => {
  const [list, status] = [document.getElementById("tail"), document.getElementById("tail-status")];
  const source = new EventSource(list.dataset.url);

  function end(text) {
    source.close();
    status.textContent = text;
  }

  source.onopen = () => (status.textContent = "Listening.");
  source.onerror = () => end("The connection to qdeck was lost.");
  source.addEventListener("end", ({ data }) => end(JSON.parse(data)));
  addEventListener("pagehide", () => end("Stopped."));
  source.onmessage = ({ data }) => {
    const [row, time, body] = ["li", "span", "code"].map((name) => document.createElement(name));
    time.textContent = new Date().toLocaleTimeString();
    body.textContent = JSON.parse(data);
    row.append(time, body);
    list.prepend(row);
  };
})();
