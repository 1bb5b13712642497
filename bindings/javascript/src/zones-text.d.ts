/** The text of `zones.txt`. The build writes this module. */
declare const zones: string;
export default zones;
