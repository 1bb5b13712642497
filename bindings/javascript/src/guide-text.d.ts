/** The language and its library on one page, for a model's prompt. The build writes this module. */
declare const guide: string;
export default guide;
