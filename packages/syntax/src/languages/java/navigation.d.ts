import type { Navigation } from "../navigation.js"
/** The file of a test with an id such as `a.b.CTest::adds`. `named` gives the files that have some name. */
export declare const fileOfId: (id: string, named: (name: string) => ReadonlyArray<string>) => string | undefined
export declare const navigation: Navigation
