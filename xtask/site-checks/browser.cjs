// Opens every page from file:// in headless Chromium, checks it, and keeps screenshots.
// Usage: node browser.cjs SCREENSHOTS FOLDER...
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const axe = require("axe-core");

const VIEWS = [
  { name: "phone", viewport: { width: 375, height: 740 }, colorScheme: "dark" },
  { name: "desktop", viewport: { width: 1280, height: 800 }, colorScheme: "light" },
];

function findBrowser() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const places = process.env.PATH.split(path.delimiter).flatMap((folder) => names.map((name) => path.join(folder, name)));
  const found = process.env.CHROMIUM ?? places.find(fs.existsSync);
  if (!found) throw new Error("Install Chromium, or set CHROMIUM to its path.");
  return found;
}

function isDead(link) {
  const url = new URL(link);
  if (url.protocol !== "file:") return false;
  const file = fileURLToPath(url);
  if (!fs.existsSync(file) || !fs.statSync(file).isFile()) return true;
  return url.hash !== "" && !fs.readFileSync(file, "utf8").includes(`id="${url.hash.slice(1)}"`);
}

// Runs in the page.
function layoutProblems() {
  const width = document.documentElement.clientWidth;
  const problems = document.documentElement.scrollWidth > width ? ["scrolls sideways"] : [];
  for (const chart of document.querySelectorAll("svg")) {
    const texts = [...chart.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    texts.forEach(([words, a], nth) => {
      if (a.left < 0 || a.right > width) problems.push(`"${words}" is clipped`);
      const overlaps = ([, b]) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
      problems.push(...texts.slice(nth + 1).filter(overlaps).map(([other]) => `"${words}" overlaps "${other}"`));
    });
  }
  return problems;
}

async function check(browser, file, view, screenshot) {
  const page = await browser.newPage(view);
  const problems = [];
  page.on("console", (message) => message.type() === "error" && problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`script: ${error.message}`));
  page.on("dialog", (dialog) => problems.push("a name ran as script") && dialog.dismiss());
  await page.route(/^https?:/, (route) => problems.push(`requests ${route.request().url()}`) && route.abort());
  await page.goto(pathToFileURL(file).href);

  const links = await page.$$eval("a[href]", (links) => [...new Set(links.map((link) => link.href))]);
  problems.push(...links.filter(isDead).map((link) => `dead link ${link}`), ...(await page.evaluate(layoutProblems)));
  const height = await page.evaluate(() => Math.min(document.documentElement.scrollHeight, 6000));
  await page.screenshot({ path: screenshot, fullPage: true, clip: { x: 0, y: 0, width: view.viewport.width, height } });
  await page.evaluate(axe.source);
  // Without `preload`, axe itself would fetch the stylesheet, which file:// forbids.
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  const serious = violations.filter((violation) => ["serious", "critical"].includes(violation.impact));
  problems.push(...serious.map((violation) => `axe ${violation.id}: ${violation.nodes[0].html.slice(0, 120)}`));
  await page.close();
  return problems;
}

async function main([screenshots, ...folders]) {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"];
  const browser = await chromium.launch({ executablePath: findBrowser(), args });
  let [passed, failed] = [0, 0];
  for (const folder of folders) {
    for (const name of fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".html")).sort()) {
      const screenshot = (view) => path.join(screenshots, `${name.replaceAll(path.sep, "-").slice(0, -5)}-${view.name}.png`);
      const checks = VIEWS.map(async (view) => (await check(browser, path.resolve(folder, name), view, screenshot(view))).map((problem) => `${name}, ${view.name}: ${problem}`));
      const problems = (await Promise.all(checks)).flat();
      problems.forEach((problem) => console.error(problem));
      problems.length ? failed++ : passed++;
    }
  }
  await browser.close();
  console.log(`pages: ${passed} passed, ${failed} failed`);
  process.exitCode = failed || !passed ? 1 : 0;
}

main(process.argv.slice(2));
