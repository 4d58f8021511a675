// Opens every page from file:// in headless Chromium, checks it, and keeps screenshots.
// Usage: node browser.cjs SCREENSHOTS DEPLOYED FOLDER...
// DEPLOYED is the site built with addresses. Little else differs there, so it gets one view and no audit.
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

// Runs in the page.
function tableProblems() {
  const problems = [];
  for (const table of document.querySelectorAll("table.sortable")) {
    const box = table.parentElement;
    const isWhole = (cell) => {
      const [inner, outer] = [cell, box].map((element) => element?.getBoundingClientRect());
      return inner?.width > 0 && inner.left >= outer.left - 1 && inner.right <= Math.min(outer.right, innerWidth) + 1;
    };
    const rows = [...table.tBodies[0].rows];
    const isInView = (row) => [row.querySelector("a")?.closest("td"), row.querySelector(".result")].every(isWhole);
    if (!rows.every(isInView)) {
      problems.push("a case and its main result are not both in view");
    }
    if (innerWidth > 1000 && box.scrollWidth > box.clientWidth) problems.push("the folded table of results is cut off");
  }
  return problems;
}

// Runs in the page, and leaves it changed.
function behaviourProblems() {
  const problems = [];
  for (const table of document.querySelectorAll("table.sortable")) {
    document.querySelector(".unfold input")?.click();
    table.parentElement.scrollTo(9999, 99999);
    const [first, box] = [table.tBodies[0].rows[0].cells[0], table.parentElement].map((it) => it.getBoundingClientRect());
    if (Math.abs(first.left - box.left) > 1) problems.push("the case is not pinned");
    const isHidden = (link) => {
      link.focus();
      return link.getBoundingClientRect().top < table.tHead.rows[0].cells[0].getBoundingClientRect().bottom - 1;
    };
    if ([...table.querySelectorAll("tbody a")].reverse().some(isHidden)) problems.push("the header hides the focus");
    table.querySelectorAll("th button").forEach((button, column) => {
      button.click();
      const blanks = [...table.tBodies[0].rows].map((row) => row.cells[column].textContent === "");
      if (blanks.some((blank, nth) => blank && blanks[nth + 1] === false)) problems.push(`blanks do not sort last in ${button.textContent}`);
    });
  }
  return problems;
}

// Runs in the page.
function brokenNumbers() {
  const isBroken = (cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return range.getClientRects().length > 1;
  };
  return [...document.querySelectorAll("td.number")].filter(isBroken).map((cell) => `print breaks ${cell.textContent}`);
}

// One tab serves every file of a view, since opening a tab costs more than checking a page.
async function openTab(browser, view) {
  const page = await browser.newPage(view);
  const problems = [];
  page.on("console", (message) => message.type() === "error" && problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`script: ${error.message}`));
  page.on("dialog", (dialog) => problems.push("a name ran as script") && dialog.dismiss());
  await page.route(/^https?:/, (route) => problems.push(`requests ${route.request().url()}`) && route.abort());
  return { page, view, problems };
}

async function check({ page, view, problems }, file, screenshot) {
  await page.emulateMedia({ media: "screen" });
  await page.goto(pathToFileURL(file).href);

  const links = await page.$$eval("a[href]", (links) => [...new Set(links.map((link) => link.href))]);
  problems.push(...links.filter(isDead).map((link) => `dead link ${link}`), ...(await page.evaluate(layoutProblems)));
  problems.push(...(await page.evaluate(tableProblems)));
  if (screenshot) problems.push(...(await audit(page, view, screenshot)));
  return problems.splice(0);
}

async function audit(page, view, screenshot) {
  const height = await page.evaluate(() => Math.min(document.documentElement.scrollHeight, 6000));
  await page.screenshot({ path: screenshot, fullPage: true, clip: { x: 0, y: 0, width: view.viewport.width, height } });
  await page.evaluate(axe.source);
  // Without `preload`, axe itself would fetch the stylesheet, which file:// forbids.
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  const serious = violations.filter((violation) => ["serious", "critical"].includes(violation.impact));
  const problems = serious.map((violation) => `axe ${violation.id}: ${violation.nodes[0].html.slice(0, 120)}`);
  problems.push(...(await page.evaluate(behaviourProblems)));
  await page.emulateMedia({ media: "print" });
  return [...problems, ...(await page.evaluate(brokenNumbers))];
}

async function main([screenshots, deployed, ...folders]) {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"];
  const browser = await chromium.launch({ executablePath: findBrowser(), args });
  const tabs = await Promise.all(VIEWS.map((view) => openTab(browser, view)));
  let [passed, failed] = [0, 0];
  for (const folder of [deployed, ...folders]) {
    const used = folder === deployed ? tabs.slice(0, 1) : tabs;
    for (const name of fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".html")).sort()) {
      const screenshot = (view) => folder !== deployed && path.join(screenshots, `${name.replaceAll(path.sep, "-").slice(0, -5)}-${view.name}.png`);
      const checks = used.map(async (tab) => {
        const found = await check(tab, path.resolve(folder, name), screenshot(tab.view));
        return found.map((problem) => `${path.join(folder, name)}, ${tab.view.name}: ${problem}`);
      });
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
