/** Numbers in words, as the command line writes them. */

import type { Limit, Totals } from "./protocol";

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** The server sends null for a mass that is not finite. */
export function kilograms(mass: number | null): string {
  if (mass === null) return "no finite mass";
  return `${Math.abs(mass) >= 999.5 && Math.abs(mass) < 1e9 ? Math.round(mass).toLocaleString("en") : digits(mass, 3)} kg`;
}

export function travel({ angular, lower, upper }: Limit): string | undefined {
  const bound = (value: number | null, open: string) =>
    value === null ? open : digits(value, 4) + (angular ? "°" : "");
  return lower === null && upper === null ? undefined : `${bound(lower, "-∞")} to ${bound(upper, "∞")}`;
}

export function summary({ bodies, dof, mass }: Totals): string {
  return facts(counted(bodies, "body", "bodies"), `${dof} DOF`, kilograms(mass));
}

export function facts(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

function digits(value: number, count: number): string {
  return String(Number(value.toPrecision(count)));
}
