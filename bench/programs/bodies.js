function main(steps) {
  const { sqrt } = Math, dt = 0.001;
  const bodies = [{ x: 0, y: 0, z: 0, vx: 0, vy: 0, vz: 0, mass: 40 }];
  for (let r = 1; r <= 4; r++) {
    bodies.push({ x: r * 2, y: 0, z: r * 0.1, vx: 0, vy: sqrt(20 / r), vz: 0, mass: r * 0.01 });
  }
  const n = bodies.length;
  for (let step = 0; step < steps; step++) {
    for (let i = 0; i < n; i++) {
      const b = bodies[i];
      let { x, y, z, vx, vy, vz } = b;
      for (let j = 0; j < n; j++) {
        const other = bodies[j];
        const dx = other.x - x, dy = other.y - y, dz = other.z - z;
        const square = dx * dx + dy * dy + dz * dz + 0.01;
        const pull = (other.mass * dt) / (square * sqrt(square));
        vx += dx * pull;
        vy += dy * pull;
        vz += dz * pull;
      }
      b.vx = vx;
      b.vy = vy;
      b.vz = vz;
    }
    for (let i = 0; i < n; i++) {
      const b = bodies[i];
      b.x += b.vx * dt;
      b.y += b.vy * dt;
      b.z += b.vz * dt;
    }
  }
  print(bodies.reduce((sum, b) => sum + b.x + b.y + b.z, 0).toFixed(6));
}
main(Number(scriptArgs[1]));
