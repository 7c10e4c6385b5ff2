/** Shows a drawing that changes: in place on a terminal, and one below the other in a log. */
export class Screen {
  #shown = '';
  #height = 0;

  /** Leaves the last drawing standing. */
  say(text: string): void {
    console.log(text);
    this.#shown = '';
    this.#height = 0;
  }

  draw(lines: string[]): void {
    const { isTTY, columns } = process.stdout;
    // A wrapped line would throw off the count of lines to erase.
    const fitted = lines
      .map((line) => `    ${line}`)
      .flatMap((line) => (isTTY && columns > 1 ? wrap(line, columns - 1) : [line]));
    const drawing = `\n${fitted.join('\n')}\n`;
    if (drawing === this.#shown) return;
    if (isTTY) {
      process.stdout.moveCursor(0, -this.#height);
      process.stdout.clearScreenDown();
    }
    process.stdout.write(drawing);
    this.#shown = drawing;
    this.#height = fitted.length + 1;
  }
}

function wrap(line: string, width: number): string[] {
  return line.length <= width ? [line] : [line.slice(0, width), ...wrap(line.slice(width), width)];
}
