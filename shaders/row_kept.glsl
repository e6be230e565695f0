// The row kernel: what transform $link has left of a bin in the tile.

$Kept kept_at$link(int slot, int bin) {
#if $real && $inverse
  Point pair = tile[at(slot, bin >> 1)];
  return (bin & 1) == 0 ? pair.x : pair.y;
#elif $keeps_point
  return tile[at(slot, bin)];
#else
  return tile[at(slot, bin)].x;
#endif
}
