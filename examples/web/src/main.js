import { summary } from "./summary.js";

const basket = [];
const form = document.querySelector("form");

function show() {
  const rows = basket.map(({ name, price }) => {
    const row = document.createElement("li");
    row.textContent = `${name}: ${price.toFixed(2)}`;
    return row;
  });
  document.querySelector("#items").replaceChildren(...rows);
  document.querySelector("#summary").textContent = summary(basket);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  basket.push({ name: form.querySelector("#item").value, price: Number(form.querySelector("#price").value) });
  form.reset();
  show();
});

show();
