import type { Navigation } from "../navigation.js"
export declare const modulesIn: (text: string) => ReadonlyArray<string>
export declare const navigation: Navigation
