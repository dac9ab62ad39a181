// Jest gives its `jest` object to CommonJS alone.
globalThis.jest = jest
