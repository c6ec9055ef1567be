// The shop has what makes screenshots differ: a request, a random pick, a carousel and today's date.

const teas = await (await fetch(`teas.json?now=${Date.now()}`)).json();
for (const { name, note, colour } of teas) {
  const card = document.querySelector("template").content.cloneNode(true);
  card.querySelector("b").textContent = name;
  card.querySelector("small").textContent = note;
  card.querySelector(".tin").style.background = colour;
  document.querySelector("#teas").append(card);
}

function showOffer() {
  const { name } = teas[Math.floor(Math.random() * teas.length)];
  document.querySelector("#offer").textContent = `On offer: ${name}, two tins for the price of one.`;
}
showOffer();
setInterval(showOffer, 800);
document.querySelector("footer").textContent = `Prices as of ${new Date().toLocaleString()}.`;
