-- A clickstream funnel: how many visits reach a product, the cart and the checkout?
-- Run it with: tools/dev run examples/funnel.sql
CREATE TABLE clicks (visitor INT, ts TIMESTAMP, page SYMBOL);
INSERT INTO clicks VALUES
    (1, '2026-03-01 10:00:00', 'home'),
    (1, '2026-03-01 10:01:00', 'search'),
    (1, '2026-03-01 10:02:00', 'product'),
    (1, '2026-03-01 10:05:00', 'cart'),
    (1, '2026-03-01 10:06:00', 'checkout'),
    (1, '2026-03-01 18:00:00', 'home'),
    (2, '2026-03-01 11:00:00', 'home'),
    (2, '2026-03-01 11:00:30', 'product'),
    (2, '2026-03-01 11:03:00', 'product'),
    (2, '2026-03-01 11:04:00', 'cart'),
    (2, '2026-03-01 15:00:00', 'checkout'),  -- Hours later, so not part of that visit.
    (3, '2026-03-01 12:00:00', 'home'),
    (3, '2026-03-01 12:00:10', 'product'),
    (3, '2026-03-01 12:00:40', 'search');

-- Half an hour of silence ends a visit. A match starts at the home page and goes as far as it can.
SELECT count(*) AS visits, count(product_at) AS saw_product, count(cart_at) AS filled_cart,
       count(checkout_at) AS checked_out
FROM npath(
    ON sessionize(ON clicks PARTITION BY visitor ORDER BY ts TIMECOLUMN('ts') TIMEOUT(1800))
    PARTITION BY visitor, sessionid ORDER BY ts
    MODE(NONOVERLAPPING)
    PATTERN('Home.(Search*.Product.((Search|Product)*.Cart.(Search*.Checkout)?)?)?')
    SYMBOLS(page = 'home' AS Home, page = 'product' AS Product, page = 'cart' AS Cart,
            page = 'checkout' AS Checkout, page = 'search' AS Search)
    RESULT(first(ts OF Product) AS product_at, first(ts OF Cart) AS cart_at,
           first(ts OF Checkout) AS checkout_at));
-- row [4, 3, 2, 1]
