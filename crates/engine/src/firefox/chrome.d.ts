// The globals of Firefox's chrome context.
declare const Cc: any, Ci: any, Services: any, InspectorUtils: any;
declare const ChromeUtils: any, gBrowser: any;
declare function dump(text: string): void;
