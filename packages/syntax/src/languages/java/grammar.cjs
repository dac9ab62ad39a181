"use strict";
const grammar = () => require("@lezer/java").parser;
module.exports = { grammar };
