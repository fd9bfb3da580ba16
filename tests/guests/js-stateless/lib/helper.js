export function fail(record) {
  return [
    record.present,
    record.absent.inner,
  ];
}
