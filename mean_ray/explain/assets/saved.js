// The saved explanation: its data is in the file.

const { explanations, colours } = JSON.parse(document.getElementById("data").textContent);
document.getElementById("result").append(explanationView(explanations, colours));
