% Conjugate gradients, dense algebra, FFTs and a loop in the interpreter.
rand("seed", 1);
total = 0;
for pass = 1:$steps
  A = gallery("poisson", 200);
  [x, flag] = pcg(A, ones(rows(A), 1), 1e-8, 200);
  B = rand(700);
  total += sum(x) + trace(B \ (B * B)) + abs(fft2(B)(2, 2));
  for i = 1:50000
    total += sin(i) / i;
  end
end
printf("result %.12g\n", total);
