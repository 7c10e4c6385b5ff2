/** The command ran, and the manifests or arguments are at fault. It ends with exit code 1; any other error with 2. */
export class InvalidInput extends Error {
  override readonly name = 'InvalidInput';
}
