// Opens and closes a family of the overview in place. The address says which is open, so a refresh keeps it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.family");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  document.dispatchEvent(new CustomEvent("qdeck:changed"));
});
