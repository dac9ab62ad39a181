/** What a type of delegate needs in order to call a server and to say how that failed. */
export { rejected, unavailable, unusable } from "./internal/errors.js"
export { patientFetch, rootCause } from "./internal/network.js"
