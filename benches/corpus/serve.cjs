#!/usr/bin/env node
// usage: serve.cjs ROOT PORT
// Serves ROOT on loopback. It is also a proxy that forwards nothing: some corpus pages name outside
// hosts (CDN fonts), and a browser that uses this address as its proxy gets 502 for them.
const fs = require("node:fs"),
  http = require("node:http"),
  path = require("node:path");

const root = path.resolve(process.argv[2]),
  self = `127.0.0.1:${process.argv[3]}`;
const TYPES = {
  html: "text/html",
  js: "text/javascript",
  mjs: "text/javascript",
  css: "text/css",
  json: "application/json",
  svg: "image/svg+xml",
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  woff: "font/woff",
  woff2: "font/woff2",
  ttf: "font/ttf",
  pdf: "application/pdf",
  ico: "image/x-icon",
};

async function answer(request, response) {
  const url = new URL(request.url, `http://${self}`);
  if (url.host !== self) return response.writeHead(502).end();
  try {
    const file = path.join(root, path.normalize(decodeURIComponent(url.pathname)));
    const body = await fs.promises.readFile(file);
    const type = TYPES[path.extname(file).slice(1)] ?? "application/octet-stream";
    response.writeHead(200, { "content-type": type, "content-length": body.length }).end(body);
  } catch {
    response.writeHead(404, { "content-length": 0 }).end();
  }
}

http
  .createServer(answer)
  .on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 502 Bad Gateway\r\n\r\n"))
  .listen(+process.argv[3], "127.0.0.1");
