/** How to find a language's code. A wrong guess only costs room in a prompt, so patterns do, and they are quick. */
export {};
